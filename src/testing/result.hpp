#pragma once

#include <string>
#include <vector>

#include "base/value.hpp"

namespace wheelsmith::testing {

enum class Outcome : std::uint8_t { Passed, Failed, Flaky, Skipped, NotRun };

/// "passed", "not_run".
std::string name_of(Outcome outcome);

/// A test of the suite, or one of wheelsmith's own checks.
struct Case {
  enum class Kind : std::uint8_t { Plain, Smoke, MockGpu, ExpectedFailure };

  std::string id;
  Outcome outcome = Outcome::Passed;
  std::string message;  ///< One line: why it failed, was skipped or did not run.
  std::string details;
  /// For a failure that a skip list knows of under other conditions: that, and the entry that would cover it.
  std::string hint;
  double seconds = 0;
  bool needs_gpu = false;  ///< And did not run for want of one.
  Kind kind = Kind::Plain;

  bool is_on_mock_gpu() const { return kind == Kind::MockGpu; }
  static Case from_json(const Value& json);
};

struct Result {
  std::string wheel;
  std::string sha256;
  std::string variant;
  std::string python;  ///< "3.14t"
  Value against;       ///< { "torch": "2.12" }; null if the wheel was compiled against no such package.
  std::string shard;   ///< "2/4"; empty for the whole suite.
  bool recheck = false;
  bool has_suite = false;
  bool suite_not_run = false;  ///< None of it ran, since all of it needs a GPU.
  bool has_tests_in_other_shards = false;
  bool had_gpu = false;
  bool is_for_cpu_alone = false;    ///< No GPU would let it run the tests that need one.
  bool lacks_required_gpu = false;  ///< The last of the problems then says so.
  Strings imported;
  std::string emulator;  ///< Empty if the wheel ran natively.

  /// The installation, the imports and the smoke checks. One that fails fails the wheel.
  std::vector<Case> checks;
  std::vector<Case> tests;
  std::int64_t max_failures = 0;
  /// What fails the wheel whatever that budget is.
  Strings problems;
  Strings unused_skips;
  Strings notes;
  Value system;  ///< Names and versions of what it ran on.
  double seconds = 0;

  /// Records a check, which fails by throwing Rejected. Returns false if it did.
  bool check(std::string id, const std::function<Case()>& perform, Case::Kind kind = Case::Kind::Plain);

  std::vector<const Case*> tests_that(Outcome outcome) const;
  bool is_over_budget() const;
  bool ok() const;
  /// "12 passed, 9 skipped"; empty without tests.
  std::string tally() const;

  Value json() const;
  static Result from_json(const Value& json);
};

}  // namespace wheelsmith::testing
