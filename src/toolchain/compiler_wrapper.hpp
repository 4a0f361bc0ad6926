#pragma once

#include "toolchain/folder_contents.hpp"
#include "toolchain/gpu_toolkit.hpp"

namespace wheelsmith::toolchain {

/// The first argument with which a wrapper calls wheelsmith; see compile/recorder.hpp.
constexpr std::string_view recorder_option = "--record-compiler";

/// A line of a script that, in a build, has the recorder run `command`, which is shell text, in its place.
std::string through_the_recorder(std::string_view command);
/// A script that only has a program's calls recorded.
std::string recorded_program(const fs::path& program);

/// The start of every script that ccache takes for a compiler.
std::string start_for_ccache();
/// The end of every compiler's wrapper, which has the compile cache run `command`, which is shell text.
std::string through_the_cache(std::string_view command);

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
