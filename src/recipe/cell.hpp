#pragma once

#include <string>
#include <vector>

#include "base/value.hpp"
#include "gpu/target.hpp"
#include "pep/python.hpp"
#include "pep/wheel_name.hpp"
#include "policy/policy.hpp"
#include "recipe/repair_settings.hpp"
#include "recipe/rocm_settings.hpp"
#include "recipe/test_settings.hpp"
#include "sys/path.hpp"

// A recipe as resolved for one cell: no conditions, no variables, and absolute paths.
namespace wheelsmith::recipe {

/// The CPU architectures that wheels can be built for.
inline Strings machines() { return {"x86_64", "aarch64"}; }

struct Variant {
  std::string name;
  gpu::Family family = gpu::Family::Cpu;
  std::string toolkit;  ///< "13.0", or "7" for any 7.x; empty for any at all.
  std::string machine;
  gpu::Targets targets;
  std::string local_version;
  std::string channel;
  bool is_default = false;
  Strings toolkit_packages;  ///< More parts for a toolkit that is provisioned.
  RocmSettings rocm;

  /// "cuda-x86_64", "cpu", or the AMD targets.
  std::string arch() const;
  Strings target_names() const { return mapped(targets, &gpu::Target::name); }
  bool operator==(const Variant&) const = default;
};

struct Source {
  enum class Kind : std::uint8_t { Local, Git, Download };
  enum class Reference : std::uint8_t { Commit, Tag, Branch };

  Kind kind = Kind::Local;
  fs::path path;
  Strings exclude;
  std::string repository;
  Reference reference_kind = Reference::Commit;
  std::string reference;
  Download download;  ///< Its checksum also applies to a local file.
  fs::path into;      ///< Relative to the source tree.
  bool unpack = true;
};

struct Patch {
  fs::path file;
  std::string sha256;
  std::int64_t strip = 1;
};

struct Dependency {
  std::string name;
  std::string version;
  std::string provider;  ///< "conda-forge", "wheel", "archive" or "system".
  std::string variable;
  Download download;
  fs::path prefix;        ///< For the system provider.
  fs::path subdirectory;  ///< Where the prefix is in what was installed.
};

struct BuildSettings {
  fs::path subdirectory;  ///< Of the source tree, where pyproject.toml is.
  Strings requirements;
  Strings steps;
  bool has_network = true;
};

struct Waiver {
  std::string check;
  std::string path;  ///< A glob.
  std::string reason;

  bool operator==(const Waiver&) const = default;
};

/// Globs of symbols, mangled or not, for the binaries that match `path`.
struct ExportRule {
  std::string path;
  Strings required;
  Strings forbidden;
};

struct AuditSettings {
  Strings external;
  Strings select;
  Strings ignore;
  bool strict = false;
  std::vector<Waiver> waivers;
  std::vector<ExportRule> exports;
  std::string index;
  std::uint64_t max_size = 0;  ///< 0 for no budget.

  /// From an [audit] table, in a recipe or a manifest.
  static AuditSettings read(const Value& table);
};

struct Cell {
  std::string id;
  std::string project;
  std::string version;                ///< Empty if only the build backend can tell.
  std::string source_version;         ///< On a night, the one that the sources have.
  std::string nightly_local_version;  ///< With "{date}" in it, or the same as on any day.
  Variant variant;
  pep::Python python;
  policy::LinuxTag platform;  ///< The newest that its wheel may need.
  /// By a tool's name, if the cell is locked.
  std::map<std::string, std::string> locked_versions;

  /// The main source comes first.
  std::vector<Source> sources;
  std::vector<Patch> patches;
  std::vector<Dependency> dependencies;

  BuildSettings build;
  RepairSettings repair;
  AuditSettings audit;
  TestSettings test;
  /// All settings as a document: for `env` and `config_settings`, for the manifest and for noticing changes.
  Value resolved;

  /// Fills in the settings from `resolved`. Throws an Error with file and line for one that makes no sense.
  void read_settings(const policy::Policy& policy);
  /// For `rocm.allow_old_runtime`: waives the runtime's age and leaves out the mock GPU, in `resolved` too.
  void accept_old_runtime();
  /// The version with the variant's local part.
  std::string full_version() const;
  bool is_nightly() const { return !source_version.empty(); }
  /// By Python and machine alone.
  bool runs(const pep::WheelName& wheel) const;
  /// By the local version too, for a release or on some night.
  bool could_make(const pep::WheelName& wheel) const;
};

}  // namespace wheelsmith::recipe
