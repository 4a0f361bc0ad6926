#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpu/target.hpp"
#include "recipe/repair_settings.hpp"
#include "sys/deflate.hpp"

namespace wheelsmith::wheel {
class KnownMembers;
}

namespace wheelsmith::repair {

class LibraryFiles;

/// By a project's canonical name, the one that it is published under.
using NewNames = std::map<std::string, std::string>;

/// How a new wheel is written.
struct OutputSettings {
  fs::path output_folder;
  /// SOURCE_DATE_EPOCH. Without it, members keep their times.
  std::optional<std::int64_t> timestamp;
  /// Any of zlib's levels applies to the unchanged members too.
  int compression = sys::adaptive_compression;
  unsigned jobs = 1;
  wheel::KnownMembers* known = nullptr;
};

/// What a repair is given besides the settings that a recipe can hold.
struct Job {
  /// Which tags the wheel gets when its contents allow an older one than `platform`.
  enum class Tagging : std::uint8_t { MostPortable, AlsoPlatform, OnlyPlatform };

  fs::path wheel;
  Tagging tagging = Tagging::MostPortable;
  bool keep_tags = false;
  /// Without a `folder`, libraries go into one of the project's name and this.
  std::string folder_suffix = ".libs";
  /// If given, it replaces the wheel's own.
  std::optional<std::string> local_version;
  /// Likewise, for the public part; may be empty.
  std::string version;
  NewNames names;
  /// For a wheel whose METADATA has no Requires-Python; may be empty.
  std::string requires_python;
  gpu::Targets targets;
  /// "12.8"; empty if the libraries' names must tell.
  std::string toolkit;
  /// The release of the ROCm that was at hand, such as "7.2"; may be empty.
  std::string rocm_release;
  /// Where the target machine's files are; empty for this machine's own.
  fs::path sysroot;
  /// In place of the system's.
  std::optional<Strings> default_folders;
  /// Those of $ROCM_PATH, which are searched before the system's, and its clang's, which come last.
  Paths toolkit_folders;
  Paths compiler_folders;
  /// Libraries that the search passes over, each by its real folder and its name.
  Paths stray_libraries;
  bool allow_pure = false;
  bool check_cpu_level = true;
  bool dry_run = false;
  /// Those that other repairs of this run have read; may be null.
  LibraryFiles* libraries = nullptr;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): the bases are plain settings.
struct Request : recipe::RepairSettings, OutputSettings, Job {};

struct BundledLibrary {
  std::string member;
  fs::path source;
  std::string sha256;  ///< Of the source.
};

/// One thing that a repair does to a wheel.
struct Change {
  std::string path;
  std::string what;
  std::string why;

  bool operator==(const Change&) const = default;
};

struct Result {
  fs::path wheel;

  std::vector<BundledLibrary> bundled;
  Paths copied;  ///< Data and licences.
  std::vector<Change> changes;
  /// One line for each binary that was edited.
  Strings edits;
  /// What the user may not expect, such as search paths that were dropped.
  Strings notes;
};

}  // namespace wheelsmith::repair
