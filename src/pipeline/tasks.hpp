#pragma once

#include "base/text.hpp"
#include "pipeline/further_outputs.hpp"
#include "pipeline/stage_runner.hpp"
#include "store/manifest.hpp"

// The work of each kind of task. Each throws Rejected if the project fails it.
namespace wheelsmith::pipeline {

/// What one compile gave, as far as it has come. Any number of cells may test it.
struct BuiltWheel {
  std::vector<OutputFile> outputs;  ///< They are in the cache, and the cell's own wheel comes first.
  fs::path tree;
  store::Manifest record;

  /// Changes whenever one of the files does.
  std::string fingerprint() const { return join(mapped(outputs, &OutputFile::sha256), " "); }
};

BuiltWheel compile_task(StageRunner& stage);
/// Returns the name that the cell's wheel will have, or nothing if the shard did not get that far.
std::string shard_task(StageRunner& stage);
/// Also makes the further wheels that [output] asks for.
BuiltWheel repair_task(StageRunner& stage, BuiltWheel wheel);
BuiltWheel audit_task(StageRunner& stage, BuiltWheel wheel);
/// Returns a passed run for each output that can be tested.
store::TestRuns test_task(StageRunner& stage, const BuiltWheel& wheel);

}  // namespace wheelsmith::pipeline
