#include "toolchain/version_choice.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wheelsmith::toolchain {
namespace {

constexpr int most_rounds = 200;
constexpr int most_retreats = 20;

struct Demand {
  pep::Requirement requirement;
  std::string asker;  ///< Empty for the wheel itself.
};
using Demands = std::vector<Demand>;

bool meets(const pep::Version& version, const Demands& demands) {
  return std::ranges::all_of(demands, [&](const Demand& demand) {
    return demand.requirement.url.empty() && demand.requirement.versions.allows(version);
  });
}

class Chooser {
 public:
  Chooser(VersionEnd end, pep::MarkerValues markers, Catalogue& catalogue, const Catalogue::Releases& settled,
          const Strings& given)
      : end_(end),
        markers_(std::move(markers)),
        catalogue_(&catalogue),
        settled_(&settled),
        given_(&given),
        choice_{.releases = settled} {}

  VersionChoice choose(const std::vector<pep::Requirement>& requirements) && {
    for (int round = 0; round < most_rounds; ++round) {
      const std::map<std::string, Demands> demands = demands_from(requirements);
      std::erase_if(choice_.releases, [&](const auto& it) {
        return !demands.contains(it.first) && !settled_->contains(it.first);
      });
      std::erase_if(choice_.unresolved, [&](const auto& it) { return !demands.contains(it.first); });
      Strings open;
      for (const auto& [project, its] : demands) {
        const auto chosen = choice_.releases.find(project);
        const bool holds = chosen != choice_.releases.end() && meets(chosen->second, its);
        if (!holds && !settled_->contains(project) && !choice_.unresolved.contains(project))
          open.push_back(project);
      }
      if (open.empty()) return std::move(choice_);
      for (const auto& [project, versions] : catalogue_->versions_of(open))
        pick(project, versions, demands.at(project));
    }
    fail("the requirements do not settle on one set of versions");
  }

 private:
  bool applies(const pep::Requirement& requirement, const std::string& extra) {
    markers_["extra"] = extra;
    return requirement.may_apply(markers_);
  }

  std::map<std::string, Demands> demands_from(const std::vector<pep::Requirement>& requirements) {
    const auto known = catalogue_->requirements_of(choice_.releases);
    std::map<std::string, Demands> demands;
    std::set<std::pair<std::string, std::string>> followed;
    Demands pending =
        mapped(requirements, [](const pep::Requirement& it) { return Demand{.requirement = it}; });
    for (size_t next = 0; next < pending.size(); ++next) {
      const Demand demand = pending[next];
      const std::string& project = demand.requirement.name;
      if (contains(*given_, project)) continue;
      demands[project].push_back(demand);
      if (!known.contains(project)) continue;
      Strings extras = demand.requirement.extras;
      extras.emplace_back("");
      for (const std::string& extra : extras) {
        if (!followed.emplace(project, extra).second) continue;
        for (const pep::Requirement& more : known.at(project)) {
          if (applies(more, extra)) pending.push_back({.requirement = more, .asker = project});
        }
      }
    }
    return demands;
  }

  void pick(const std::string& project, std::vector<pep::Version> versions, const Demands& demands) {
    const bool is_conflict = std::ranges::all_of(demands, [&](const Demand& demand) {
      return std::ranges::any_of(versions, [&](const pep::Version& it) { return meets(it, {demand}); });
    });
    std::erase_if(versions, [&](const pep::Version& it) {
      return !meets(it, demands) || given_up_[project].contains(it);
    });
    // Like an installer, it takes a pre-release only if nothing else will do.
    if (!std::ranges::all_of(versions, &pep::Version::is_prerelease))
      std::erase_if(versions, std::mem_fn(&pep::Version::is_prerelease));
    choice_.releases.erase(project);
    if (!versions.empty()) {
      choice_.releases[project] =
          end_ == VersionEnd::Lowest ? std::ranges::min(versions) : std::ranges::max(versions);
    } else if (!is_conflict || !retreat(demands)) {
      Strings wanted;
      for (const auto& [requirement, asker] : demands)
        add_unique(wanted,
                   project + requirement.versions.text() + (asker.empty() ? "" : fmt(" (for {})", asker)));
      choice_.unresolved[project] = "no wheel was found for " + join(wanted, " and ");
    }
  }

  /// Gives up the version of the last package that takes part in a conflict.
  bool retreat(const Demands& demands) {
    const auto can_give_way = [&](const Demand& it) {
      return !it.asker.empty() && !it.requirement.versions.bounds().empty() && !settled_->contains(it.asker);
    };
    const auto last = std::ranges::find_last_if(demands, can_give_way).begin();
    if (last == demands.end() || retreats_ == most_retreats) return false;
    if (const auto chosen = choice_.releases.extract(last->asker))
      given_up_[last->asker].insert(chosen.mapped());
    ++retreats_;
    return true;
  }

  VersionEnd end_;
  pep::MarkerValues markers_;
  Catalogue* catalogue_;
  const Catalogue::Releases* settled_;
  const Strings* given_;
  VersionChoice choice_;
  std::map<std::string, std::set<pep::Version>> given_up_;
  int retreats_ = 0;
};

}  // namespace

VersionChoice choose_versions(const std::vector<pep::Requirement>& requirements, VersionEnd end,
                              const pep::MarkerValues& markers, Catalogue& catalogue,
                              const Catalogue::Releases& settled, const Strings& given) {
  return Chooser(end, markers, catalogue, settled, given).choose(requirements);
}

}  // namespace wheelsmith::toolchain
