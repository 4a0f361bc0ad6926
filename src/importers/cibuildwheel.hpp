#pragma once

#include <vector>

#include "base/value.hpp"
#include "pep/python.hpp"
#include "sys/path.hpp"

namespace wheelsmith::importers {

struct PythonChoice {
  std::vector<pep::Python> known;
  std::vector<pep::Python> usual;  ///< What a recipe builds for if it does not say.
};

struct CarriedOver {
  Value recipe;  ///< The tables of a recipe.
  Strings left_out;
};

/// Turns [tool.cibuildwheel] into a recipe that gives each manylinux build the same settings.
CarriedOver import_cibuildwheel(const Value& pyproject, const fs::path& project, const PythonChoice& pythons);

}  // namespace wheelsmith::importers
