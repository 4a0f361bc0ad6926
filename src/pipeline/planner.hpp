#pragma once

#include "pipeline/lockfile.hpp"
#include "store/identity.hpp"

namespace wheelsmith::pipeline {

/// Finds the outputs of a recipe that files are. It plans once for each night, and once more for each variant
/// that the selection leaves out. The outputs point into it.
class Planner {
 public:
  /// The policy must outlive this.
  Planner(recipe::Recipe recipe, recipe::Selection selection, std::optional<Lock> lock,
          const policy::Policy& policy);

  const fs::path& recipe_file() const { return recipe_.file; }
  /// Throws Error if the selection is wrong.
  const std::vector<recipe::Cell>& selected() { return cells_for(selection_); }

  /// Returns the output that a file is, even if it is not selected. A wheel that says nothing of its variant
  /// is of the one that the user has selected.
  std::optional<recipe::Output> find(const store::Identity& file);
  bool is_selected(const store::Identity& file);
  /// Does what `find` does for a command that only takes settings from the recipe, so that any wheel may have
  /// those of the selected variant. Throws Error if it is not clear which that is.
  recipe::Output settings_for(const store::Identity& file);

 private:
  const std::vector<recipe::Cell>& cells_for(const recipe::Selection& selection);
  /// Returns the user's selection, on the file's night.
  recipe::Selection on_night_of(const store::Identity& file) const;
  /// Returns the selection that would have built the file, as far as the file tells.
  recipe::Selection claimed_by(const store::Identity& file, bool keeps_variants);
  std::optional<recipe::Output> identify(const store::Identity& file);
  std::optional<recipe::Output> adopt(const store::Identity& file);
  bool selects_variants() const;

  recipe::Recipe recipe_;
  recipe::Selection selection_;
  std::optional<Lock> lock_;
  const policy::Policy* policy_;
  std::map<std::vector<Strings>, std::vector<recipe::Cell>> plans_;
};

}  // namespace wheelsmith::pipeline
