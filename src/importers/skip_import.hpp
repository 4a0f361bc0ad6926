#pragma once

#include "recipe/skip_list.hpp"
#include "sys/path.hpp"

namespace wheelsmith::importers {

struct ImportedSkips {
  recipe::Skips skips;
  /// What could not be carried over, each with its file and line.
  Strings left_out;
};

/// Converts TheRock's files, generic.py and NAME_X.Y.py, by reading them. A test that the newest version's
/// file has gets an open range. Throws an Error that names the file and line.
ImportedSkips import_skips(const Paths& files, const fs::path& python, const policy::Gpus& gpus);

}  // namespace wheelsmith::importers
