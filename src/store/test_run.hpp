#pragma once

#include <map>
#include <string>

#include "base/value.hpp"

namespace wheelsmith::store {

/// The value of a field that a run did not record. It agrees with any other.
constexpr std::string_view unrecorded = "*";

/// Which tests are run, where and how strictly. A recipe demands a pass in each of its own.
struct TestEnvironment {
  std::string python;
  std::map<std::string, std::string>
      against;             ///< The series of each package that the wheel is compiled against.
  bool needs_gpu = false;  ///< Even if no single test asks for one.
  /// A fingerprint of the recipe's smoke checks, skips, variables and the like. It is empty without any.
  std::string checks;
  std::string suite;  ///< Such as "tests/gpu". It is empty if there is none.
  /// A fingerprint of where the suite was, unless it is the recipe's own.
  std::string suite_location;
  std::int64_t max_failures = 0;
  /// The options that change what is tested, such as "--env NAME". A fingerprint follows a secret's name.
  Strings changes;
  /// The options that let more pass, such as "--skips".
  Strings leniencies;

  /// Whether a run here does all that one in `wanted` does, and is no easier. The GPU is left aside.
  bool covers(const TestEnvironment& wanted) const;
  /// Returns what is the same for as long as a recipe's tests stay as they are.
  std::string fingerprint() const;
  /// Returns "Python 3.12 and torch 2.11".
  std::string place() const;

  bool operator==(const TestEnvironment&) const = default;
};

/// One run of one wheel's tests.
struct TestRun {
  enum class Outcome : std::uint8_t {
    Unfinished,
    Failed,
    LackedGpu,  ///< A GPU was required and there was none. All else passed.
    Passed
  };

  std::string id;
  /// In microseconds: when a pass began, or when a failure ended. So a pass clears only what it could know
  /// of.
  std::int64_t time = 0;
  std::string sha256;
  Outcome outcome = Outcome::Unfinished;
  TestEnvironment environment;
  /// The fingerprint of the recipe's environment that it ran, with or without options. It is empty for a run
  /// of another suite, or without a recipe.
  std::string planned;
  std::uint64_t shard = 1;
  std::uint64_t shards = 1;

  /// A fingerprint of the values that the recipe's variables took from the shell.
  std::string variables;
  std::string gpu;  ///< Empty if none could run the wheel.
  bool emulated = false;
  std::map<std::string, std::string> installed;  ///< The exact versions for `environment.against`.

  Strings passed_checks;
  Strings failed_checks;
  Strings failed_tests;
  Strings problems;  ///< What fails a wheel whatever the budget is.
  Strings left_out;  ///< The tests that had failed before, and that this run did not have.
  std::uint64_t tests_run = 0;
  std::uint64_t awaiting_gpu = 0;  ///< The checks and tests that did not run for want of one.
  bool ran_on_gpu = false;         ///< Whether a smoke check or a test ran with a GPU at hand.
  bool ran_on_mock_gpu = false;

  std::string dismissed;          ///< Why a user set it aside.
  std::string carried_over_from;  ///< The hash of the wheel that really ran, if that is a parent.
  /// As `test --format json` has it, without the single tests. It is for people, and no rule reads it.
  Value report;
  /// Only the process that ran it knows these.
  Strings passed_tests;

  bool found_no_fault() const { return outcome >= Outcome::LackedGpu; }
  /// Whether this run did again all that `earlier` stands for, and so takes its place.
  bool supersedes(const TestRun& earlier) const;
  /// Returns what may go to a public index. Runs in this form still supersede each other rightly.
  TestRun published() const;
  /// Returns "the suite tests/gpu, on Python 3.12 without a GPU".
  std::string where() const;
  /// Returns "test_a.py::test_kernel (the suite gpu, on Python 3.12 without a GPU)".
  std::string failure_text() const;
};

}  // namespace wheelsmith::store
