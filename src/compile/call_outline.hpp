#pragma once

#include "compile/compiler_record.hpp"
#include "compile/run_settings.hpp"

namespace wheelsmith::compile {

/// What can be told of a call before it runs.
struct CallOutline {
  CompilerCall::Kind kind = CompilerCall::Kind::Query;
  /// It is set if a wrapper makes one object of one C, C++, CUDA or HIP file. Only such a call is cached.
  fs::path source;
  fs::path output;  ///< It is empty if the options do not tell.
  /// Its name in the costs of earlier builds. It is empty for a probe, and for a call that makes nothing.
  std::string unit;
  bool is_probe = false;  ///< It only asks whether something compiles, as a configure script does.

  /// `options` are those that the compiler reads, in this process's folder.
  static CallOutline of(const std::string& program, const Strings& options, const RunSettings& run);
};

bool is_cacheable_source(const fs::path& file);
/// Returns a name for a file that is the same for every Python and machine, and has no white space.
std::string unit_of(const fs::path& real_path, const fs::path& cell_folder);

}  // namespace wheelsmith::compile
