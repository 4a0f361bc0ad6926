#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// A symbol that a binary takes from the interpreter.
struct PythonImport {
  std::string symbol;
  /// The Python from which it is in the stable ABI; empty if it is not.
  std::optional<pep::Python> stable_since;
};

/// Without those that the wheel defines itself, and without weak ones, whose absence does no harm.
std::vector<PythonImport> python_imports_of(const Subject& wheel, const wheel::Member& member);

}  // namespace wheelsmith::audit
