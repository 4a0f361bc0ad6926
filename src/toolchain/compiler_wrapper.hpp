#pragma once

#include "toolchain/folder_contents.hpp"
#include "toolchain/gpu_toolkit.hpp"

namespace wheelsmith::toolchain {

/// The start of every compiler's wrapper. `identity` is shell text that stands for the compiler in the
/// compile cache's keys; by default it is the toolchain folder's name, which changes with any of its parts.
std::string wrapper_start(std::string_view identity = "${here##*/}");

/// A gcc or a clang as a build sees it.
struct CompilerWrapper {
  Strings names;
  std::string start = wrapper_start();
  fs::path program;
  /// Shell text for the options that every call gets.
  std::string flags;
};

/// What a GPU toolkit's compilers are wrapped with.
struct GpuWrapping {
  const GpuToolkit& toolkit;
  const Value& settings;  ///< Its table of toolchains.toml.
  const recipe::Variant& variant;
  const Tool& compiler_cache;
};

/// Adds the wrapper as bin/NAME for each of its names.
void add_compiler_wrapper(const CompilerWrapper& wrapper, const Tool& compiler_cache,
                          FolderContents& contents);

}  // namespace wheelsmith::toolchain
