#pragma once

#include "pipeline/test_stage.hpp"
#include "publish/static_index.hpp"
#include "store/identity.hpp"

namespace wheelsmith::pipeline {

/// The wheels of one version in a static index, which are tested here and have their results recorded there.
class StagedRelease {
 public:
  using Filter = std::function<bool(const store::Identity&, const store::Manifest&)>;

  /// Throws Error unless the requirement is NAME==VERSION, and the index has that version.
  StagedRelease(const std::string& index, const std::string& requirement, const store::Cache& cache,
                Progress& progress);
  StagedRelease(const StagedRelease&) = delete;
  StagedRelease& operator=(const StagedRelease&) = delete;
  ~StagedRelease();

  /// Copies the wanted wheels for this machine into the cache, with their manifests and shared libraries, and
  /// returns them.
  Paths fetch(const Filter& is_wanted);
  /// Changes the manifest of a fetched wheel in each channel that lists it.
  void record(const fs::path& wheel, const ManifestEdit& edit);
  /// Makes a test of a fetched wheel take its dependencies as users do, try pip and uv, and go on record in
  /// the index.
  void prepare(testing::Request& request, TestOccasion& occasion, const toolchain::Provisioner& provisioner,
               sys::File& log);

 private:
  struct Staged {
    publish::Listed listed;
    pep::WheelName name;
    store::Manifest manifest;
  };

  std::vector<const Staged*> listings_of(const fs::path& wheel) const;
  std::string requirement_for(const Staged& wheel) const;

  publish::StaticIndex index_;
  Progress* progress_;
  pep::Version version_;
  std::vector<Staged> wheels_;
  fs::path folder_;
  std::optional<sys::FileLock> lock_;
};

}  // namespace wheelsmith::pipeline
