#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/value.hpp"
#include "sys/path.hpp"

namespace wheelsmith::recipe {

struct SmokeCheck {
  std::string name;
  // It has one of these three, except that an extension may come with code that uses it.
  std::string command;
  std::string code;
  fs::path script;

  fs::path extension;
  Strings include;  ///< Like the next, relative to site-packages.
  Strings libraries;
  Strings flags;

  std::string fails_with;
  bool needs_gpu = false;
  bool mock_gpu = false;  ///< It launches kernels and ignores their results, so the mock GPU can run it.
};

/// docs/testing.md explains each of these. A time limit of 0 is none.
struct TestSettings {
  std::optional<Strings> imports;  ///< If not given, all that the wheel has.
  Strings import_requires;         ///< What the import needs, though the wheel does not require it.
  Strings requirements;
  Strings extras;  ///< Of the wheel itself.
  /// The recipe's variables, not yet expanded, with those of the command line laid over them.
  std::map<std::string, std::string> environment;
  Value environment_as_written;  ///< The recipe's alone, in order and with their lines.
  bool oldest_glibc = true;
  bool driver_stub = false;
  bool mock_gpu = false;
  std::vector<SmokeCheck> smoke;

  fs::path suite;  ///< In the source tree.
  Strings packages;
  std::string driver;
  Paths skips;
  Strings needs_gpu;
  Strings gpu_markers;
  Strings gpu_reasons;
  Strings no_gpu_reasons;
  Strings no_gpu_errors;
  bool require_gpu = false;
  std::int64_t max_failures = 0;
  std::int64_t reruns = 0;
  std::int64_t timeout_seconds = 0;
  std::int64_t test_timeout_seconds = 0;
  Value suite_as_written;  ///< With its line, for errors.
  /// What follows each {{recipe_dir}} in the settings, with that folder in front.
  Strings recipe_references;
  /// A fingerprint of the settings that decide what passes, apart from the suite and the budget. It is the
  /// same on every machine, and empty if there are none.
  std::string checks_as_written;

  /// From a [test] table. Throws an Error with file and line for one that makes no sense.
  static TestSettings read(const Value& table);
  /// Those beside the recipe that a result depends on.
  Paths files() const;
  /// Returns "tests/gpu", or words for a suite that is no folder. Returns nothing without a suite.
  std::string suite_name() const;
};

}  // namespace wheelsmith::recipe
