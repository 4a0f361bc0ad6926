#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/value.hpp"
#include "gpu/target.hpp"
#include "pep/python.hpp"
#include "pep/wheel_name.hpp"
#include "policy/policy.hpp"
#include "recipe/against.hpp"
#include "recipe/compiler_choice.hpp"
#include "recipe/indexes.hpp"
#include "recipe/repair_settings.hpp"
#include "recipe/rocm_settings.hpp"
#include "recipe/step_rules.hpp"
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
  std::string project;  ///< The name that its wheels get in place of the project's; may be empty.
  bool is_default = false;
  std::string listed_as;     ///< The recipe's variant that it is, or that it was made from for other targets.
  Strings toolkit_packages;  ///< More parts for a toolkit that is provisioned.
  RocmSettings rocm;
  CompilerChoice compiler;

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
  /// These two are as the recipe has them, even after a lock has put a commit in their place.
  std::string written_reference;
  std::string tag;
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
  std::int64_t timeout_seconds = 0;  ///< 0 for no limit.
  std::uint64_t memory_per_job = 0;
  /// The [env] table, before ${NAME} is filled in. Its values know their lines, for errors.
  Value::Table environment;
  Strings passed_variables;
  Value::Table config_settings;
  /// "abi3" or "none" if the recipe promises one wheel for several Pythons; else empty.
  std::string abi;
  std::string cpu_level;  ///< What -march=native stands for; empty for the machine's baseline.
  bool cuts_targets = true;
  Strings prebuilt;  ///< Globs of the wheel's binaries that may come from anywhere.
  /// What follows each {{recipe_dir}} in the settings, with that folder in front.
  Strings recipe_references;
};

/// The further wheels that a build makes from its repaired one.
struct OutputSettings {
  std::vector<policy::Arch> slim;  ///< For any vendor; see `archs_to_slim_for`.
  bool split = false;
  bool variants = false;
  bool sdist = false;
};

/// What the release gate demands of a wheel's test results and attestations.
struct PublishSettings {
  bool require_tests = true;
  bool allow_no_gpu = false;
  bool require_attestations = false;
  Strings indexes;

  /// From a [publish] table, in a recipe or a manifest.
  static PublishSettings read(const Value& table);
};

/// Accepts the findings of a check or a family of checks.
struct Waiver {
  std::string check;
  Strings paths = {"*"};  ///< Globs of the files.
  Strings about = {"*"};  ///< Globs of the items that a finding lists, or of its message if it lists none.
  std::string severity = "error";  ///< The worst that it accepts.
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
  /// Each check or family that the table names, with its line.
  Value::List named_checks;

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
  AgainstList against;
  std::string pins_label;  ///< What `against` adds to the local version and the channel, such as "torch2.12".
  Indexes indexes;
  policy::LinuxTag platform;  ///< The newest that its wheel may need.
  /// By a tool's name, if the cell is locked.
  std::map<std::string, std::string> locked_versions;
  /// By the number of a source, the marks of the files that a lock found in its folder.
  std::map<size_t, Strings> locked_files;

  /// The main source comes first.
  std::vector<Source> sources;
  std::vector<Patch> patches;
  std::vector<Dependency> dependencies;

  BuildSettings build;
  RepairSettings repair;
  OutputSettings outputs;
  AuditSettings audit;
  TestSettings test;
  PublishSettings publish;
  Strings sbatch_options;
  bool is_optional = false;
  /// The recipe's cells of its pinned variant, whichever are selected. Their own `peers` are null.
  std::shared_ptr<const std::vector<Cell>> peers;
  /// source.version_file and project.version_file, with their lines; null if not set.
  Value source_version_file;
  Value project_version_file;
  /// A fingerprint of what the recipe says of sources and patches, for all of its cells.
  std::string source_rules;
  StepRules step_rules;
  /// All settings as a document, only for the manifest and for fingerprints.
  Value resolved;

  /// Fills in the settings from `resolved`. Throws an Error with file and line for one that makes no sense.
  void read_settings(const policy::Policy& policy);
  /// For `rocm.allow_old_runtime`: waives the runtime's age and leaves out the mock GPU, in `resolved` too.
  void accept_old_runtime();
  /// Returns the further indexes that users of its wheel need, but for those that would tell a secret.
  Strings user_indexes() const;
  /// The name under which its wheel is published.
  const std::string& wheel_project() const { return variant.project.empty() ? project : variant.project; }
  /// The version with the variant's local part.
  std::string full_version() const;
  bool is_nightly() const { return !source_version.empty(); }
  /// The same for the cells whose wheels have one local version, such as "cu130-x86_64-torch2.12".
  std::string pinned_variant() const { return variant.name + id_part(against, true); }
  /// Whether its wheel is promised to serve other versions of a package too.
  bool is_on_stable_abi() const { return std::ranges::any_of(against, &Against::is_stable); }
  /// The id of the compile that makes its wheel: its own, or such as "cu130-abi3" if cells share one.
  std::string build_name() const;
};

/// One compile, and the cells that its wheel is promised to serve, the oldest Python first.
struct Build {
  std::string name;
  std::vector<const Cell*> cells;
};

/// In the order of the cells, which must outlive the result.
std::vector<Build> builds_of(const std::vector<Cell>& cells);
/// The id of a cell or build as the name of a file. Build tools stumble over the colon of "gfx90a:xnack+".
std::string path_safe(const std::string& id);

}  // namespace wheelsmith::recipe
