#pragma once

#include <chrono>
#include <set>

#include "compile/compiler_record.hpp"
#include "recipe/cell.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelsmith::compile {

/// Follows the record of a running GPU build, to see whether CMake or Meson has configured it for the CPU
/// alone. The audit would say so too, but only after the whole compile.
class ConfigureWatch {
 public:
  ConfigureWatch(CompilerRecord record, const recipe::Variant& variant,
                 const toolchain::Toolchain& toolchain);

  /// Returns true once, when there is a new `complaint`. It looks at most once a second, unless `at_once`.
  bool has_news(bool at_once = false);
  /// It is empty again if the build calls a GPU compiler after all.
  const std::string& complaint() const { return complaint_; }

 private:
  std::string complaint_about(const fs::path& folder) const;

  CompilerRecord record_;
  gpu::Family family_;
  std::string compiler_name_;
  std::string sdk_;
  bool uses_the_gpu_ = false;
  std::set<std::string> calls_seen_;
  std::set<fs::path> folders_;  ///< Those in which compilers ran, and their parents.
  std::string complaint_;
  std::chrono::steady_clock::time_point next_look_;
};

}  // namespace wheelsmith::compile
