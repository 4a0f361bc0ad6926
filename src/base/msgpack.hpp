#pragma once

#include <string_view>

#include "base/value.hpp"

namespace wheelsmith {

/// The MessagePack value at the start of `bytes`. Binary data reads as null. Throws Error if it is malformed.
Value parse_msgpack(std::string_view bytes);

}  // namespace wheelsmith
