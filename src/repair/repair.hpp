#pragma once

#include <mutex>

#include "base/progress.hpp"
#include "policy/policy.hpp"
#include "repair/library_files.hpp"
#include "repair/request.hpp"
#include "store/cache.hpp"
#include "wheel/facts.hpp"

namespace wheelsmith::repair {

/// Repairs wheels, and reads what they have in common only once. For any number of threads.
class Repairer {
 public:
  /// Gives the finished scratch file the name `result.wheel`, for a caller that must write something first.
  using Installer = std::function<void(const sys::File& output, const Result& result)>;

  /// `companions` are wheels that users will have too, and whose libraries are therefore not bundled.
  Repairer(const policy::Policy& policy, store::Cache cache, Progress& progress,
           std::vector<wheel::Facts> companions = {})
      : policy_(&policy),
        cache_(std::move(cache)),
        progress_(&progress),
        companions_(std::move(companions)) {}

  /// Bundles what a wheel needs, and tags it by what it then holds. The input is never changed, and the
  /// output appears only once it has been read back and found whole. Throws Rejected if it cannot be
  /// repaired.
  Result repair(const Request& request, const Installer& install = {});

 private:
  Result repair_wheel(const Request& request, const Installer& install);
  void claim(const fs::path& output, const fs::path& input);

  const policy::Policy* policy_;
  store::Cache cache_;
  Progress* progress_;
  std::vector<wheel::Facts> companions_;
  LibraryFiles libraries_;
  std::mutex mutex_;
  std::map<fs::path, fs::path> inputs_by_output_;
};

}  // namespace wheelsmith::repair
