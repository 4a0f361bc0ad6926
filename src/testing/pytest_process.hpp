#pragma once

#include <functional>

#include "testing/clean_room.hpp"
#include "testing/result.hpp"

namespace wheelsmith::testing {

struct FoundTest {
  std::string id;
  Strings markers;
  bool is_deselected = false;  ///< By the suite's own settings.
};

/// What one pytest process is to do.
struct PytestOrders {
  fs::path root;  ///< Ids start from here.
  Paths paths;
  Strings ignored_files;
  /// Provided all that was collected, returns the ids to run.
  std::function<Strings(const std::vector<FoundTest>&)> choose;
  std::function<void()> after_each_test;
  std::optional<std::chrono::seconds> time_limit;
};

/// What it did, up to where it ended.
struct PytestAccount {
  std::string version;  ///< Empty if it did not get through collecting.
  /// With the one that crashed or hung, if any.
  std::vector<Case> tests;
  /// Files that skipped themselves, or failed.
  std::vector<Case> uncollected;
  /// Whether a test or a file brought it down, so that another process can go on after that one.
  bool can_go_on = false;
  /// Why it ended badly otherwise.
  std::string problem;
};

PytestAccount run_pytest(const CleanRoom& room, const PytestOrders& orders);

}  // namespace wheelsmith::testing
