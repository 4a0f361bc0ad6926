#pragma once

#include "pipeline/further_outputs.hpp"
#include "pipeline/stage_runner.hpp"
#include "store/manifest.hpp"

namespace wheelsmith::pipeline {

/// What one compile gave, as far as it has come. Any number of cells may test it.
struct BuiltWheel {
  std::vector<OutputFile> outputs;  ///< In the cache. The cell's own wheel comes first.
  fs::path tree;
  /// What the manifests of its outputs share. `deliver` adds what the recipe says.
  store::Manifest record;

  const OutputFile& main() const { return outputs.front(); }
  /// Changes whenever one of the files does.
  std::string fingerprint() const;
};

/// The stages that make a wheel. Each throws Rejected if the project fails it.
class WheelBuilder {
 public:
  WheelBuilder(const CellSetup& setup, const Shared& shared, StageRunner& stages, unsigned jobs);

  /// The same for compiles that would give the same wheel.
  const std::string& compile_inputs() const { return compile_inputs_; }

  BuiltWheel compile(const compile::WhenReady& when_ready);
  /// As far as --until allows.
  BuiltWheel repair_and_audit(BuiltWheel wheel);

 private:
  compile::Request compile_request() const;
  Value run_compile(const compile::WhenReady& when_ready);
  Value run_audit(const BuiltWheel& wheel);

  const CellSetup* setup_;
  const Shared* shared_;
  StageRunner* stages_;
  unsigned jobs_;
  Value recipe_files_;
  std::string compile_inputs_;
};

}  // namespace wheelsmith::pipeline
