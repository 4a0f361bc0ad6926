#pragma once

#include <functional>

#include "base/lists.hpp"
#include "sys/host.hpp"

// A compiler takes options from its command line, from variables, and from the files that any of those name.
namespace wheelsmith::compile {

struct CompilerCommand {
  Strings argv;
  sys::Environment environment;
};

/// Changes the words of one list of options in place; a word that it empties is removed. `is_for_driver` is
/// false for a list that the compiler only hands on, as in -Wl,@FILE.
using OptionEdit = std::function<void(Strings& options, bool is_for_driver)>;

struct OptionsFiles {
  Paths all;
  Paths hidden_from_cache;  ///< ccache does not look into these.
};

/// Calls `edit` for each list of options. A file that it changes stays as it is: the command gets a copy,
/// which is written into `copies`. Returns the files as they were named before.
OptionsFiles edit_options(CompilerCommand& command, const fs::path& copies, const OptionEdit& edit);

}  // namespace wheelsmith::compile
