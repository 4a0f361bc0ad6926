#pragma once

#include "base/value.hpp"

namespace wheelsmith::recipe {

/// The keys and types of a recipe as a JSON Schema, for editors.
Value json_schema();

}  // namespace wheelsmith::recipe
