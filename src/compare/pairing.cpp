#include "compare/pairing.hpp"

#include <ranges>

#include "base/text.hpp"

namespace wheelsmith::compare {
namespace {

using Positions = std::vector<size_t>;
using ReleaseOrder = std::pair<pep::Version, std::string>;

/// What pairing goes by. An index may list thousands of wheels, so it is worked out once for each.
struct Lineage {
  const store::Identity* identity = nullptr;
  std::string project;
  ReleaseOrder release;
  std::string variant;  ///< As `variant_text` gives it, but without a night's date.
  std::string family;   ///< The variant without the releases of its toolkit and packages.
  std::vector<std::uint64_t> toolkit;
  std::string system;

  static Lineage of(const store::Identity& wheel, const policy::Platforms& platforms) {
    const pep::WheelName& name = wheel.name;
    const pep::LocalVersion local(name.is_variant() ? replace_all(name.label, "_", ".")
                                                    : name.local().channel());
    const char* mark = name.is_variant() ? "" : "+";
    return {.identity = &wheel,
            .project = name.project(),
            .release = release_order(name),
            .variant = mark + local.text(),
            .family = mark + local.without_releases(),
            .toolkit = dotted_numbers(local.toolkit().version),
            .system = system_of(name, platforms)};
  }

  bool has_recipe_variant_of(const Lineage& other) const {
    return !identity->variant.empty() && identity->variant == other.identity->variant &&
           identity->slimmed_for == other.identity->slimmed_for &&
           identity->name.is_variant() == other.identity->name.is_variant();
  }
};

/// The old wheels, among which each new variant looks for its past.
class History {
 public:
  History(const Sources& older, const policy::Platforms& platforms)
      : wheels_(mapped(older, [&](const Source& it) { return Lineage::of(it.identity, platforms); })) {
    for (size_t i = 0; i < older.size(); ++i) by_project_[wheels_[i].project].push_back(i);
  }

  const Lineage& operator[](size_t position) const { return wheels_[position]; }

  /// Returns the wheels of the releases that the new one can follow. If all are later, that is the first.
  Positions before(const Lineage& wheel) const {
    if (!by_project_.contains(wheel.project)) return {};
    const Positions& all = by_project_.at(wheel.project);
    const ReleaseOrder limit =
        std::max(wheel.release, wheels_[std::ranges::min(all, {}, by_release())].release);
    Positions earlier = all;
    std::erase_if(earlier, [&](size_t i) { return wheels_[i].release > limit; });
    const auto is_prerelease = [&](size_t i) { return wheels_[i].release.first.is_prerelease(); };
    if (!wheel.release.first.is_prerelease() && !std::ranges::all_of(earlier, is_prerelease))
      std::erase_if(earlier, is_prerelease);
    return earlier;
  }

  Positions of_latest_release(Positions some) const {
    if (some.empty()) return some;
    const ReleaseOrder& latest = wheels_[std::ranges::max(some, {}, by_release())].release;
    std::erase_if(some, [&](size_t i) { return wheels_[i].release != latest; });
    return some;
  }

  /// Keeps the wheels of the variant that the new one follows.
  Positions of_followed_variant(Positions earlier, const Lineage& wheel) const {
    // The same variant is best, then the same in the manifests, then the newest toolkit that is not newer.
    const auto rank = [&](const Lineage& old) {
      return std::make_tuple(old.variant == wheel.variant, old.has_recipe_variant_of(wheel),
                             old.toolkit <= wheel.toolkit, std::cref(old.toolkit), std::cref(old.variant));
    };
    const Lineage* best = nullptr;
    for (const size_t i : earlier) {
      const Lineage& old = wheels_[i];
      const bool is_related = old.family == wheel.family || old.has_recipe_variant_of(wheel);
      if (is_related && (!best || rank(old) > rank(*best))) best = &old;
    }
    std::erase_if(earlier, [&](size_t i) { return !best || wheels_[i].variant != best->variant; });
    return earlier;
  }

  /// A system that the latest release left out is taken from the last one that had it.
  Positions latest_for(const Positions& variant, const std::set<std::string>& systems) const {
    Positions chosen = of_latest_release(variant);
    for (const std::string& system : systems) {
      const auto is_other = [&](size_t i) { return wheels_[i].system != system; };
      if (!std::ranges::all_of(chosen, is_other)) continue;
      Positions of_system = variant;
      std::erase_if(of_system, is_other);
      append(chosen, of_latest_release(of_system));
    }
    return chosen;
  }

 private:
  std::function<const ReleaseOrder&(size_t)> by_release() const {
    return [this](size_t i) -> const ReleaseOrder& { return wheels_[i].release; };
  }

  std::vector<Lineage> wheels_;
  std::map<std::string, Positions> by_project_;
};

}  // namespace

Pairing pair_variants(const Sources& older, const std::vector<store::Identity>& newer,
                      const policy::Platforms& platforms) {
  std::set<std::string> libraries;
  for (const store::Identity& wheel : newer) libraries.insert(wheel.name.libraries_project());
  std::map<std::tuple<std::string, pep::Version, std::string>, Positions> variants;
  for (size_t i = 0; i < newer.size(); ++i) {
    const pep::WheelName& name = newer[i].name;
    if (!name.is_of_shared_libraries() || !libraries.contains(name.project()))
      variants[{name.project(), name.version, name.label}].push_back(i);
  }

  const History history(older, platforms);
  Pairing pairing;
  std::set<size_t> previous;
  std::set<std::pair<std::string, std::string>> followed;
  for (const Positions& members : std::views::values(variants)) {
    const Lineage wheel = Lineage::of(newer[members.front()], platforms);
    std::set<std::string> systems;
    for (const size_t i : members) systems.insert(system_of(newer[i].name, platforms));
    const Positions earlier = history.before(wheel);
    const Positions variant = history.of_followed_variant(earlier, wheel);
    pairing.successions.push_back({.older = history.latest_for(variant, systems), .newer = members});
    if (!variant.empty()) followed.emplace(wheel.project, history[variant.front()].variant);
    for (const size_t i : history.of_latest_release(earlier)) previous.insert(i);
  }
  for (const size_t i : previous) {
    if (!followed.contains({history[i].project, history[i].variant})) pairing.left_behind.push_back(i);
  }
  return pairing;
}

std::pair<pep::Version, std::string> release_order(const pep::WheelName& name) {
  return {name.version.without_local(), name.version.nightly_date()};
}

std::string variant_text(const pep::WheelName& name) {
  if (name.is_variant()) return name.label;
  return name.local().empty() ? "" : "+" + name.local().channel();
}

const Profile* predecessor_of(const Profile& wheel, const Profiles& older, const Profiles& newer) {
  const auto rank = [&](const Profile& old) {
    return std::tuple(old.system == wheel.system, old.shares_a_python_with(wheel),
                      old.name->abis == wheel.name->abis, old.name->interpreters == wheel.name->interpreters,
                      dotted_numbers(old.name->build), old.name->pythons());
  };
  const Profile* best = nullptr;
  for (const Profile* old : older) {
    // A wheel for any system, or for any Mac, follows another's only if that has no successor of its own.
    const bool takes_its_users = (wheel.installs_on(old->system) || old->installs_on(wheel.system)) &&
                                 !find_by(newer, &Profile::system, old->system);
    if ((old->system == wheel.system || takes_its_users) && (!best || rank(*old) > rank(*best))) best = old;
  }
  return best;
}

}  // namespace wheelsmith::compare
