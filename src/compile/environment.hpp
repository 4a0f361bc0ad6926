#pragma once

#include "compile/compiler_record.hpp"
#include "recipe/cell.hpp"
#include "toolchain/cell_tools.hpp"

namespace wheelsmith::compile {

/// CMake's FetchContent takes each folder in this one of the source tree in place of a download; see
/// cell.cmake.
constexpr std::string_view fetch_content_folder = "fetch-content/";

struct BuildDirs {
  fs::path tree;
  fs::path python_environment;
  fs::path cache_root;
  unsigned jobs = 1;

  /// Many backends build in a temporary folder, whose way to the sources must be the same in every cell.
  fs::path temporary_folder() const { return tree.parent_path() / "tmp"; }
  /// A link through which compilers reach the environment's headers; see cached_compile.sh.
  fs::path packages_link() const { return tree.parent_path() / "site-packages"; }
  CompilerRecord record() const { return CompilerRecord(tree.parent_path() / "compilers"); }
};

/// Whether a variable of the user's reaches a build.
bool is_inherited(const std::string& name);

/// The variables that a build sees: a few of the user's, then the tools', then the recipe's.
/// Throws Error if a value of the recipe uses a ${VARIABLE} that is not set.
sys::Environment build_environment(const recipe::Cell& cell, const toolchain::CellTools& tools,
                                   const BuildDirs& dirs);

/// The steps, variables and settings through which a recipe may name files. Paths in the cell's own folders
/// are relative, since those files are made anew.
Strings commands_of(const recipe::Cell& cell, const toolchain::CellTools& tools);

}  // namespace wheelsmith::compile
