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

  /// What is built when nothing is selected: all that the recipe lists, or else this machine's of that
  /// family.
  std::vector<Variant> matrix(gpu::Family fallback) const;
  const std::vector<Variant>& all() const { return all_; }
  /// Also takes the names that `for_arch` makes up. Throws an Error that suggests a name.
  Variant named(const std::string& name) const;
  /// For targets that no listed variant has exactly, a copy of the family's default with just those.
  /// Throws Error if several variants would do and none of them is the default.
  Variant for_arch(const policy::Arch& arch) const;

 private:
  Variant only_one(const std::vector<Variant>& candidates, const policy::Arch& arch) const;
  Variant with_targets(Variant variant, const policy::Arch& arch) const;

  const policy::Policy* policy_;
  fs::path file_;
  std::vector<Variant> all_;
  bool listed_ = true;
};

}  // namespace wheelsmith::recipe
