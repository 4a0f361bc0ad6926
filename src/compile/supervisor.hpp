#pragma once

#include <chrono>
#include <set>

#include "compile/compile_report.hpp"
#include "recipe/cell.hpp"
#include "shared_cache/storage_helper.hpp"
#include "store/cache.hpp"
#include "sys/temporary_folder.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelsmith::compile {

/// What the compiles of one run have in common.
struct RunResources {
  MachineLimits limits;
  shared_cache::SharedCache* shared_cache = nullptr;
  Shard shard;
  sys::TemporaryFolder gate_folder;
};

/// Whether this machine or the shared cache knows what the files of the cell's variant cost.
bool has_known_costs(const recipe::Cell& cell, const store::Cache& cache, shared_cache::SharedCache* shared);

/// Stays beside one cell's compile. It gives the recorder what is known from earlier builds, serves the
/// shared cache, and afterwards saves what this build has shown.
class Supervisor {
 public:
  Supervisor(const RunResources& resources, const recipe::Cell& cell, const toolchain::Toolchain& toolchain,
             const store::Cache& cache, CompilerRecord record);

  /// Call it when the tree has been laid out.
  void start(const fs::path& tree, unsigned jobs);
  void add_variables(sys::Environment& environment) const;
  /// Returns a line on the time left, at most once a minute; else nothing.
  std::string news();

  /// Whether a shard's build can have failed only for want of the files of other shards.
  bool may_have_tripped_on_a_placeholder() const;
  /// Call it once, however the compile ended. `is_complete` says that it came to all of the project's files.
  std::pair<CompileReport, CacheUse> finish(bool is_complete);

 private:
  const RunResources* resources_;
  const toolchain::Toolchain* toolchain_;
  CompilerRecord record_;
  std::string costs_key_;
  fs::path costs_file_;
  sys::TemporaryFolder folder_;
  RunSettings settings_;
  fs::path settings_file_;
  shared_cache::Traffic traffic_;
  std::optional<shared_cache::StorageHelper> helper_;
  FileCosts shared_costs_;
  FileCosts costs_;
  std::int64_t first_call_ = CompilerCall::now();
  std::optional<TimeLeft> time_left_;
  std::set<std::string> calls_seen_;
  std::chrono::steady_clock::time_point next_news_;
};

}  // namespace wheelsmith::compile
