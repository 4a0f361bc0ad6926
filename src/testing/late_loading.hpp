#pragma once

#include "wheel/facts.hpp"

// What a wheel's Python code shows of the binaries that it loads after its import, or only on some machines.
namespace wheelsmith::testing {

struct OpenedLibrary {
  const wheel::Member* member = nullptr;
  bool is_named = false;  ///< Whether a file that opens libraries spells out its name.
};

/// Returns the libraries that are no modules and that nothing links to, if the Python code opens any library.
std::vector<OpenedLibrary> libraries_opened_by_python(const wheel::Facts& facts);

/// Whether an extension module is named for an instruction set, or one file chooses between it and an
/// extension module among `others`.
bool is_chosen_at_run_time(const std::string& module, const Strings& others, const wheel::Facts& facts);

}  // namespace wheelsmith::testing
