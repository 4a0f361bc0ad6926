#pragma once

#include <string>

#include "base/value.hpp"

namespace wheelsmith::store {

/// One run of one wheel's tests: which tests they were, where they ran, and what came of them.
struct TestRun {
  /// What a run was of, beyond what its report says.
  struct Suite {
    std::string name;  ///< Such as "tests/gpu"; empty if only wheelsmith's own checks ran.
    /// A fingerprint of where it was, since two suites may have one relative path.
    std::string location;
  };

  std::string id;
  std::int64_t time = 0;  ///< In microseconds. It orders the runs of a wheel.
  std::string sha256;
  Suite suite;
  Strings variables;  ///< Each --env, with a fingerprint for its value, which may be secret.
  /// As in `test --format json`, with only the ids of the failed and flaky tests.
  Value report;
  /// Why a user set its failure aside; empty if none has.
  std::string dismissal;
  /// From a release that kept one result for each wheel, and not which suite it was of.
  bool is_legacy = false;
  /// Known only to the process that ran it.
  Strings passed_tests;

  bool ok() const { return report["ok"].flag(); }
  std::string python() const { return report["python"].text(); }
  /// Empty if no GPU could run the wheel.
  std::string gpu() const;
  /// "2/4"; empty for a whole suite.
  std::string shard() const { return report["shard"].text(); }
  bool has_suite() const { return !report["suite"].is_null(); }
  /// Whether none of the suite could run, since all of it needs a GPU.
  bool suite_awaits_gpu() const { return report["suite_not_run"].flag(); }
  /// The series of each package that the wheel was compiled against, as it was tested; may be null.
  const Value& against() const { return report["against"]; }
  /// The exact version of such a package; empty if the run did not get as far as installing it.
  std::string installed(const std::string& package) const { return report["system"][package].text(); }

  /// Whether this run did again all that `earlier` stands for, so that it takes its place.
  bool supersedes(const TestRun& earlier) const;
  /// "the suite tests/gpu, on Python 3.12 without a GPU"
  std::string where() const;
  /// The failed checks and tests, and the other problems.
  Strings failures() const;

  Value json() const;
  static TestRun from_json(const Value& json);
  /// The run that the shards of a suite make together. It passes only if they are all there.
  static TestRun of_shards(const std::vector<TestRun>& shards);
};

}  // namespace wheelsmith::store
