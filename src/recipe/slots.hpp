#pragma once

#include <vector>

#include "recipe/framework.hpp"
#include "recipe/plan.hpp"
#include "recipe/variants.hpp"

namespace wheelsmith::recipe {

/// A place in the matrix, before the recipe is resolved for it.
struct Slot {
  Variant variant;
  pep::Python python;
  AgainstList against;

  /// "cu130-x86_64-torch2.12-cp312"
  std::string id() const { return variant.name + id_part(against) + "-" + python.abi_tag(); }
  ConditionContext context(const std::string& version) const {
    return {.variant = variant, .python = python, .version = version, .against = against};
  }
  bool operator==(const Slot&) const = default;
};

/// The axes of a recipe's matrix, and the slots that a selection takes from it.
class Slots {
 public:
  /// The selection and the policy must outlive this.
  Slots(Recipe recipe, const Selection& selection, const policy::Policy& policy);

  /// With the settings of the frameworks that it is built against.
  const Recipe& recipe() const { return recipe_; }
  const std::vector<Framework>& frameworks() const { return frameworks_; }

  std::vector<Slot> selected() const;
  /// Those of every variant, whatever is selected.
  std::vector<Slot> all() const;
  /// Those of the recipe whose wheels have the same local version as this slot's, whatever is selected.
  std::vector<Slot> peers_of(const Slot& slot) const;
  /// Why no wheel can be built for the slot; empty if one can.
  std::string obstacle(const Slot& slot) const;

 private:
  gpu::Family default_family() const;
  std::vector<pep::Python> pythons_of(const Variant& variant, const AgainstList& against) const;
  /// Every combination of the axes' values, for the recipe's Pythons if `pythons` is empty.
  std::vector<Slot> slots_of(const Variant& variant, const std::vector<Axis>& axes,
                             const std::vector<pep::Python>& pythons) const;
  std::string floor_of(Slot slot, size_t axis) const;
  std::vector<Slot> slots_named(const std::string& id, const std::vector<pep::Python>& pythons) const;

  Recipe recipe_;
  const Selection* selection_;
  const policy::Policy* policy_;
  Variants variants_;
  /// These three are in step: the values that are selected, those and the recipe's, and what is known of
  /// each.
  std::vector<Axis> selected_axes_;
  std::vector<Axis> whole_axes_;
  std::vector<Framework> frameworks_;
  Strings stable_;
};

}  // namespace wheelsmith::recipe
