#pragma once

#include "pipeline/stage_runner.hpp"
#include "store/manifest.hpp"

namespace wheelsmith::pipeline {

/// The file that one compile gave, as far as it has come. Any number of cells may test it.
struct BuiltWheel {
  fs::path file;  ///< In the cache.
  std::string sha256;
  fs::path tree;
  store::Manifest::BuildRecord record;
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
