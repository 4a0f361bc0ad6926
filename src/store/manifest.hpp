#pragma once

#include <functional>

#include "store/derivation.hpp"
#include "store/provenance.hpp"
#include "store/test_history.hpp"
#include "sys/file.hpp"

namespace wheelsmith::store {

/// How a wheel was made and how it fared. docs/commands.md describes the format.
struct Manifest {
  /// The cell that compiled the wheel. All of it is empty unless `build` or `sdist` made the file.
  struct Cell {
    std::string id;
    std::string build;
    std::string project;
    std::string version;
    std::string variant;
    std::string python;
    std::string arch;
    std::string family;
    std::string toolkit;
    std::string machine;
    Strings targets;
    std::map<std::string, std::string> against;
  };
  enum class Standing : std::uint8_t {
    Current,
    Rebuilding,  ///< A later build began from other sources or settings, and has not got to a wheel.
    Replaced     ///< A later build gave other files.
  };

  WheelId wheel;
  Cell cell;
  std::string channel;
  Strings user_indexes;  ///< As recipe::Cell gives them.
  /// The Pythons that the recipe wants a wheel of this variant for, whichever of them were selected.
  Strings recipe_pythons;
  /// A fingerprint of the path of the recipe that built the wheel, or else that first tested it.
  std::string recipe_id;
  /// That recipe's tests, as the latest `build` or `test -r` had them. Empty for a wheel without a recipe.
  std::vector<TestEnvironment> must_pass;
  Standing standing = Standing::Current;

  Value recipe;  ///< As resolved for the cell; may be null.
  Provenance made_from;
  std::string build_inputs;  ///< The compile's fingerprint.
  Value lock;                ///< What `lock` would have written for the cell.
  bool stand_in_rocm = false;
  std::shared_ptr<const Derivation> parent;
  TestRuns test_runs;

  // These three are for people, and no rule reads them.
  Strings warnings;
  Value bundled;
  Value audit;

  /// Throws Error for a text that is damaged, or from a later release.
  static Manifest parse(const std::string& text, const std::string& file);
  /// Leaves the logins and queries out of addresses.
  std::string text() const;
  /// Returns the fields that may go to a public index: what `promote` and `--lock` need, and no variable's
  /// value or test's output.
  Manifest published() const;

  bool is_built() const { return !cell.id.empty(); }
  /// Returns the targets that it was slimmed for, or nothing.
  Strings slimmed_for() const;
  Strings targets() const { return slimmed_for().empty() ? cell.targets : slimmed_for(); }
  /// Returns Derivation::shared_libraries, which is empty unless the wheel is half of a split.
  std::string shared_libraries() const;
  /// Returns the names of the wheels that it was made from, the nearest first.
  Strings ancestors() const;
  /// Whether a command other than `build` made it from another wheel.
  bool is_retagged() const { return parent && !parent->in_build; }
  bool has_recipe(const Value& resolved) const;

  /// Whether `must_pass` has an environment with that fingerprint.
  bool plans(const std::string& environment) const;
  /// Whether a run is of another suite, or of the recipe's tests as they still are.
  bool still_wants(const TestRun& run) const;
  /// Returns the failed and unfinished runs of these bytes that keep them from being published.
  TestRuns open_failures(const std::string& sha256) const;

  /// Becomes `other`, but keeps its own test runs too.
  void replace_with(Manifest other);
  /// Returns the manifest of a wheel that was made from this one's.
  Manifest derived(WheelId child, Derivation derivation) const;
};

fs::path manifest_path(const fs::path& wheel);

/// Returns an empty one if the wheel has none. Throws as Manifest::parse does.
Manifest read_manifest(const fs::path& wheel);

/// The only way that a manifest changes. It holds a lock beside the wheel, so machines that share the folder
/// lose nothing. A scratch file given as `new_wheel` replaces the wheel, which is never there with another's
/// manifest.
void update_manifest(const fs::path& wheel, const std::function<void(Manifest&)>& edit,
                     const sys::File* new_wheel = nullptr);

/// Returns a copy in which every address has lost its login and its query.
Value without_credentials(const Value& value);

}  // namespace wheelsmith::store
