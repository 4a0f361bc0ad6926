#pragma once

#include "gpu/target.hpp"
#include "toolchain/folder_contents.hpp"
#include "toolchain/provisioner.hpp"

namespace wheelsmith::toolchain {

/// Keeps this machine's toolkits of the other GPU families from a cell. Many projects build for whichever
/// GPU compiler they find, so a ROCm or CPU wheel would otherwise get CUDA code on some machines.
class OtherToolkits {
 public:
  OtherToolkits(gpu::Family own, const Provisioner& provisioner);

  /// Adds programs with their compilers' names, which fail. CMake also searches outside PATH, and stops only
  /// when it finds something.
  void add_decoys(FolderContents& contents) const;
  /// The variables that lead CMake to the decoys in a toolchain's folder. A toolkit that this machine lacks
  /// gets none, since a build may take them for a sign of it.
  sys::Environment variables(const fs::path& folder) const;
  /// The folders that have one of their programs, among those that CMake searches whatever PATH is.
  Paths folders() const;
  /// PATH, where a folder that has one of their programs is replaced by links to all else in it.
  std::string path_without_them() const;

 private:
  bool has_one(const fs::path& folder) const;

  const Provisioner* provisioner_;
  gpu::Family own_;
  std::vector<const Value*> settings_;
  Strings programs_;
};

}  // namespace wheelsmith::toolchain
