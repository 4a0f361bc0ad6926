#pragma once

#include <vector>

#include "report/style.hpp"
#include "testing/result.hpp"

namespace wheelsmith::report {

using TestResults = std::vector<testing::Result>;

/// Tests that fail in the same cells of a matrix.
struct FailureGroup {
  std::string heading;  ///< "8 tests fail on gfx950 for every Python"
  Strings tests;
};

/// The largest first. Empty for one result alone.
std::vector<FailureGroup> group_failures(const TestResults& results);
/// The wheel, and the releases that it was tested against.
std::string title_of(const testing::Result& result);
/// "3 passed, 2 failed; at most 1 may fail"
std::string verdict_of(const testing::Result& result);

/// Why one wheel fails, and no more.
std::string test_failures_text(const testing::Result& result);
/// What a wheel that passes should not pass over in silence.
Strings test_warnings(const testing::Result& result);
std::string failure_groups_text(const TestResults& results, const Style& style);
std::string test_text(const TestResults& results, const Style& style);
Value test_json(const TestResults& results);
std::string test_junit(const TestResults& results);
std::string test_markdown(const TestResults& results);

}  // namespace wheelsmith::report
