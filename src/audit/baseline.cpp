#include "audit/baseline.hpp"

#include <ranges>

#include "base/text.hpp"

namespace wheelsmith::audit {
namespace {

using store::Identity;

/// Returns a wheel variant's label, or the local version without a night's date.
pep::LocalVersion flavour_of(const Identity& wheel) {
  return pep::LocalVersion(wheel.name.is_variant() ? replace_all(wheel.name.label, "_", ".")
                                                   : wheel.name.local().channel());
}

bool are_comparable(const Identity& one, const Identity& other) {
  return one.name.project() == other.name.project() && one.name.is_variant() == other.name.is_variant();
}

bool are_of_one_variant(const Identity& one, const Identity& other) {
  return are_comparable(one, other) && flavour_of(one) == flavour_of(other);
}

}  // namespace

bool Baseline::has(const std::string& project) const {
  return std::ranges::any_of(wheels_, [&](const auto& old) { return old.second.name.project() == project; });
}

const Identity* Baseline::predecessor_of(const Identity& wheel) const {
  const auto toolkit_of = [](const Identity& it) { return dotted_numbers(flavour_of(it).toolkit().version); };
  // The same variant is best, then the same in the manifests, then the newest toolkit that is not newer.
  const auto rank = [&](const Identity& old) {
    return std::tuple(
        are_of_one_variant(old, wheel),
        !old.variant.empty() && old.variant == wheel.variant && old.slimmed_for == wheel.slimmed_for,
        toolkit_of(old) <= toolkit_of(wheel), toolkit_of(old), flavour_of(old).text());
  };
  const Identity* best = nullptr;
  for (const auto& [summary, old] : wheels_) {
    if (!are_comparable(old, wheel)) continue;
    const bool is_related =
        std::get<1>(rank(old)) || flavour_of(old).without_releases() == flavour_of(wheel).without_releases();
    if (is_related && (!best || rank(old) > rank(*best))) best = &old;
  }
  return best;
}

std::vector<const WheelSummary*> Baseline::before(const Identity& wheel) const {
  const Identity* predecessor = predecessor_of(wheel);
  std::vector<const WheelSummary*> found;
  for (const auto& [summary, old] : wheels_) {
    if (predecessor && are_of_one_variant(old, *predecessor)) found.push_back(&summary);
  }
  return found;
}

Strings Baseline::left_behind(const std::vector<Identity>& wheels) const {
  const auto followed = mapped(wheels, [&](const Identity& wheel) { return predecessor_of(wheel); });
  Strings left;
  for (const Identity& old : std::views::values(wheels_)) {
    const auto follows_it = [&](const Identity* it) { return it && are_of_one_variant(*it, old); };
    if (old.name.project() != wheels.front().name.project() || std::ranges::any_of(followed, follows_it))
      continue;
    const std::string flavour = flavour_of(old).text();
    add_unique(left,
               old.name.is_variant() ? old.name.label : fmt("{}{}", flavour.empty() ? "" : "+", flavour));
  }
  return left;
}

}  // namespace wheelsmith::audit
