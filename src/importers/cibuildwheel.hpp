#pragma once

#include "base/value.hpp"
#include "importers/cibuildwheel_options.hpp"
#include "policy/config.hpp"

namespace wheelsmith::importers {

struct CarriedOver {
  Value recipe;  ///< The tables of a recipe.
  Strings left_out;
};

/// Turns [tool.cibuildwheel] into a recipe that gives each manylinux build the same settings.
CarriedOver import_cibuildwheel(const CibuildwheelProject& about, const policy::Config& config);

}  // namespace wheelsmith::importers
