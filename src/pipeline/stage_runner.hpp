#pragma once

#include <chrono>

#include "pipeline/cell_setup.hpp"
#include "pipeline/journal.hpp"

namespace wheelsmith::pipeline {

/// Adds the time for which it lives to a count of seconds, however the work ends.
class Stopwatch {
 public:
  explicit Stopwatch(double& seconds) : seconds_(&seconds) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    *seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  double* seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Runs those stages of one cell whose inputs have changed, and keeps its journal, log and result up to date.
class StageRunner {
 public:
  struct Inputs {
    std::string fingerprint;
    std::string wheel;  ///< The hash of the wheel that the stage starts from; empty for the compile.
  };

  /// The caller holds the lock of the cell's folder.
  StageRunner(const recipe::Cell& cell, const Shared& shared, CellResult& result);

  /// Returns the journal's entry, which `perform` gave now or in an earlier run. An entry with a true
  /// "unrepeatable" never counts as current.
  Value run(Stage stage, const Inputs& inputs, const std::function<Value()>& perform);
  /// For a stage that wheelsmith performs itself, where a new release or new rules can change the outcome.
  Inputs own_inputs(const CellSetup& setup, const std::string& wheel, Strings parts) const;

  void note(const compile::CacheUse& use) { result_->cache_use = use; }

  const Journal& journal() const { return journal_; }
  const fs::path& folder() const { return folder_; }
  sys::File& log() { return log_; }

 private:
  const Shared* shared_;
  CellResult* result_;
  fs::path folder_;
  sys::File log_;
  Journal journal_;
};

}  // namespace wheelsmith::pipeline
