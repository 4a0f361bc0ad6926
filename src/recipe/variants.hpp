#pragma once

#include <vector>

#include "policy/policy.hpp"
#include "recipe/recipe.hpp"

namespace wheelsmith::recipe {

/// The variants that a recipe can be built in.
class Variants {
 public:
  /// A recipe that lists none gets those of configs/variants.toml.
  Variants(const Recipe& recipe, const policy::Policy& policy);

  /// What is built when nothing is selected: all that the recipe lists, or else the CPU variant.
  std::vector<Variant> matrix() const;
  const std::vector<Variant>& all() const { return all_; }
  /// Also takes the names that `for_arch` makes up. Throws an Error that suggests a name.
  Variant named(const std::string& name) const;
  /// For targets that no listed variant has exactly, a copy of the family's default with just those.
  Variant for_arch(const policy::Arch& arch) const;

 private:
  Variant default_of(gpu::Family family, const std::string& machine, const std::string& wanted) const;
  Variant with_targets(Variant variant, const policy::Arch& arch) const;

  const policy::Policy* policy_;
  fs::path file_;
  std::vector<Variant> all_;
  bool listed_ = true;
};

}  // namespace wheelsmith::recipe
