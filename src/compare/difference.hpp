#pragma once

// All that `diff` reports.

#include "compare/exports.hpp"
#include "compare/kernels.hpp"

namespace wheelsmith::compare {

struct TargetTotals {
  std::uint64_t stored = 0;  ///< In the installed files, where the code is often compressed.
  std::uint64_t kernels = 0;
  std::uint64_t kernel_bytes = 0;

  bool operator==(const TargetTotals&) const = default;
};

/// The figures of one wheel of a pair. A split wheel's include its shared libraries.
struct Side {
  std::string file;
  std::uint64_t size = 0;
  std::uint64_t unpacked_size = 0;
  std::vector<pep::Python> pythons;
  std::string system;
  std::vector<std::uint64_t> oldest_system;  ///< As its tags promise.
  // Each of these three is empty where it does not apply.
  std::vector<std::uint64_t> oldest_libc;    ///< As its symbols allow.
  std::vector<std::uint64_t> oldest_driver;  ///< By the CUDA version that the driver reports.
  std::vector<std::uint64_t> newest_ptx;
  std::map<std::string, TargetTotals> targets;
  Strings unread;  ///< Why some of its GPU code is not compared.
};

/// A requirement or a bundled library. A side on which it is absent is empty.
struct VersionChange {
  std::string name;
  std::string older;
  std::string newer;
};

struct FileChange {
  struct File {
    std::string path;
    std::uint64_t size = 0;
    std::uint64_t packed = 0;
  };
  std::optional<File> older;
  std::optional<File> newer;
  bool has_moved = false;  ///< With the same content.

  /// "added", "removed", "changed" or "moved".
  std::string_view kind() const;
  std::string path() const;
  /// How much it adds to the wheel's file.
  std::int64_t growth() const;
};

struct PairDifference {
  Side older;
  Side newer;
  // These three are as in losses.hpp.
  Strings lost_gpus;
  Strings gpus_left_with_ptx;
  Strings lost_contents;
  std::vector<VersionChange> requirements;
  std::vector<VersionChange> libraries;
  std::vector<FileChange> files;  ///< The largest changes come first.
  ExportChanges exports;
  /// The downstream wheels that can be installed beside the new one, and those that cannot.
  Strings downstream;
  Strings unfit_downstream;
  /// Pairs with the same changes share them.
  std::shared_ptr<const KernelChanges> kernels;
};

struct LostPythons {
  std::string variant;  ///< As `variant_text` gives it.
  std::string system;
  Strings pythons;
};

struct Difference {
  std::vector<PairDifference> pairs;
  std::vector<LostPythons> lost_pythons;
  Strings only_old;  ///< File names, like the next.
  Strings only_new;
};

/// Where each side has just one variant, those are compared even if their names have nothing in common.
/// Throws Error if no wheel follows another, or one cannot be read.
Difference difference(const Sources& older, const Sources& newer, const Sources& downstream,
                      const Reader& reader);

}  // namespace wheelsmith::compare
