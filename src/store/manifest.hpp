#pragma once

#include <functional>

#include "store/derivation.hpp"
#include "store/source_state.hpp"
#include "store/test_history.hpp"
#include "sys/file.hpp"

namespace wheelsmith::store {

/// How a wheel was made and how it fared. docs/commands.md describes the format.
class Manifest {
 public:
  using Wheel = WheelId;

  /// What `build` knows of a wheel.
  struct BuildRecord {
    Value cell;
    Strings pythons;             ///< Of all the cells that it serves.
    Value::List served_against;  ///< For each of those cells, its Python and the values of its other axes.
    Value recipe;
    Value made_from;
    /// The compile's fingerprint, by which a later build tells whether it tried the same.
    std::string inputs;
    bool is_on_stand_in = false;
    Strings warnings;
    Value bundled;
    Value audit;
    /// For an output that the build made from its repaired wheel: how, and for a slimmed one, the cell before
    /// that.
    Value parent;
    Value compiled_as;
  };

  /// The cell that made the wheel. All is empty for a wheel that `build` did not make.
  struct Cell {
    std::string id;
    std::string project;
    std::string version;
    std::string variant;
    std::string toolkit;
    std::string machine;
    Strings targets;
    std::optional<std::string> channel;
    Value against;
  };

  /// Throws Error for a text that is damaged, or from a later release.
  static Manifest parse(const std::string& text, const std::string& file);
  /// The text that it was parsed from; empty for a wheel without a manifest.
  const std::string& original_text() const { return original_text_; }
  bool exists() const { return !original_text_.empty(); }
  std::string text() const;

  Cell cell() const;
  /// The same, unless the wheel has been slimmed since.
  Cell compiled_as() const;
  /// The targets, as --arch takes them; empty unless it has been slimmed.
  Strings slimmed_for() const { return latest("targets").texts(); }
  bool is_slimmed() const { return !slimmed_for().empty(); }
  /// See Derivation::shared_libraries. Empty unless the wheel is half of a split.
  std::string shared_libraries() const { return latest("shared_libraries").text(); }
  /// The names of the wheels that it was made from, the nearest first.
  Strings ancestors() const;
  /// Of a tool that built it, such as "nvcc"; empty if there was none.
  std::string tool_version_of(std::string_view name) const;
  Strings pythons() const { return document_["pythons"].texts(); }
  const Value::List& served_against() const { return document_["served_against"].items(); }
  /// "NAME==VERSION" for each package that the compile had.
  Strings build_packages() const { return document_["made_from"]["build_packages"].texts(); }
  /// As resolved for the cell, without passwords and queries; may be null.
  const Value& recipe() const { return document_["recipe"]; }
  bool has_recipe(const Value& resolved) const;
  SourceState sources() const { return SourceState::read(document_["made_from"], cell().id); }
  std::string build_inputs() const { return document_["build_inputs"].text(); }
  bool is_on_stand_in() const { return document_["stand_in_rocm"].flag(); }
  bool was_edited_in_a_shell() const { return document_["made_from"]["edited_in_a_shell"].flag(); }
  /// Whether a command other than `build` made it from another wheel.
  bool is_retagged() const {
    return !document_["parent"].is_null() && !document_["parent"]["in_build"].flag();
  }

  /// These two replace all but the test history.
  void describe_build(Wheel built, const BuildRecord& record);
  /// `changes_to_cell` are the fields in which a slimmed wheel's cell differs; otherwise null.
  void describe_derived(Wheel derived, const Manifest& parent, const Derivation& derivation,
                        const Value& changes_to_cell);

  /// Adds a run of the wheel at that path, unless it has been added already.
  void record(const fs::path& path, const TestRun& run);

  Wheel wheel;
  TestHistory tests;
  /// How a later build of the same version failed; empty if none has.
  std::string outdated_by;

 private:
  /// From the latest step of its lineage that has the key.
  const Value& latest(std::string_view key) const;

  std::string original_text_;
  Value document_;  ///< It keeps the keys that are only passed on.
};

fs::path manifest_path(const fs::path& wheel);

/// An empty one if the wheel has none. Throws as Manifest::parse does.
Manifest read_manifest(const fs::path& wheel);

/// The only way that a manifest changes. It holds a lock beside the wheel, so machines that share the folder
/// lose nothing. A scratch file given as `new_wheel` replaces the wheel, which is never there with another's
/// manifest.
void update_manifest(const fs::path& wheel, const std::function<void(Manifest&)>& edit,
                     const sys::File* new_wheel = nullptr);

}  // namespace wheelsmith::store
