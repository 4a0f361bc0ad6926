#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// A symbol that a binary takes from the interpreter.
struct PythonImport {
  std::string symbol;
  /// The Python that added it to the stable ABI. It is empty for an unstable symbol.
  std::optional<pep::Python> stable_since;
};

/// Returns the symbols that a binary takes from Python. Weak ones, and those that an installed library
/// defines, are left out.
std::vector<PythonImport> python_imports_of(const Subject& wheel, const wheel::Member& member);

}  // namespace wheelsmith::audit
