#pragma once

#include <string_view>

#include "base/value.hpp"

namespace wheelsmith {

/// The MessagePack value at the start of `bytes`. Binary data reads as null. Throws Error if it is malformed.
/// A list or table under `skipped_key` reads as null too, and takes no memory.
Value parse_msgpack(std::string_view bytes, std::string_view skipped_key = {});

}  // namespace wheelsmith
