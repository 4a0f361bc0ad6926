#pragma once

#include <memory>

#include "cli/options.hpp"
#include "pipeline/build.hpp"
#include "shared_cache/shared_cache.hpp"

namespace wheelsmith::cli {

/// --shared-cache, --deadline and --shard.
class LongBuildOptions {
 public:
  void declare(CLI::App& parser);
  /// Starts the clock. Throws Error if an option makes no sense. With `passes_on`, jobs or containers will
  /// run the cells, and they find the shared cache's address in this process's variables.
  void start(bool passes_on, Progress& progress);
  void apply_to(pipeline::Request& request) const;
  /// Returns the options for such a job. They hold no credentials.
  Strings for_a_job() const;
  /// Keeps a folder that is the shared cache within its limit.
  void finish(Progress& progress) const;

 private:
  fs::path folder() const;

  std::string address_;
  bool is_read_only_ = false;
  std::string deadline_;
  std::string shard_;
  std::unique_ptr<shared_cache::SharedCache> shared_cache_;
};

/// Reads "90", "45m" or "5h30m". Throws Error for anything else.
std::chrono::seconds parse_deadline(std::string_view text);

}  // namespace wheelsmith::cli
