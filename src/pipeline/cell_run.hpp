#pragma once

#include <latch>
#include <memory>
#include <thread>

#include "pipeline/wheel_builder.hpp"

namespace wheelsmith::pipeline {

/// Takes one cell through its stages. It compiles a wheel, or takes that of an older Python of its variant if
/// that serves it too, and then tests it.
class CellRun {
 public:
  /// `elders` are the runs of the variant's older Pythons, oldest first. Each must start before this one
  /// does.
  CellRun(const recipe::Cell& cell, Shared& shared, std::vector<const CellRun*> elders);

  /// Names a cell that waits for this one's compile.
  void lead(const recipe::Cell& follower);

  /// Throws only Interrupted. A wheel for this Python alone is delivered at once.
  void run(unsigned jobs);
  /// After all runs have ended: delivers this cell's wheel if it serves several Pythons, and passed on all of
  /// them.
  void deliver_shared_wheel(const std::vector<CellRun*>& all);

  const CellResult& result() const { return result_; }

 private:
  void make_and_test(unsigned jobs);
  bool can_use_wheel_of(const CellRun& elder) const;
  void make_wheel(unsigned jobs);
  void take_wheel_of(const CellRun& maker);
  void test(unsigned jobs);
  Value run_tests(unsigned jobs);
  /// Throws Rejected if it fails.
  store::TestRun test_output(const OutputFile& output, unsigned jobs);
  void deliver_for(const std::vector<CellRun*>& users);
  void note_failure(const std::runtime_error& error);
  void announce_compiled();
  void announce_made();

  const recipe::Cell* cell_;
  Shared* shared_;
  std::vector<const CellRun*> elders_;
  CellResult result_;
  std::unique_ptr<StageRunner> stages_;
  std::unique_ptr<const CellSetup> setup_;
  std::vector<store::TestRun> passes_;
  std::vector<const recipe::Cell*> waiting_;
  std::jthread prefetcher_;

  // Younger cells read each of these once the latch above it is open.
  std::latch compiled_{1};
  std::unique_ptr<const pep::WheelName> compiled_name_;
  std::latch made_{1};
  const CellRun* maker_ = this;
  std::shared_ptr<const BuiltWheel> wheel_;
  CellResult result_when_made_;
};

}  // namespace wheelsmith::pipeline
