#include <deque>

#include "audit/validator.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// Within site-packages a path is mostly the member's name, and so needs no copy.
struct Place {
  std::string_view path;
  const wheel::Member* member;
};

void check(const Subject& wheel, Observations& found) {
  const std::string in_site_packages = wheel::installed_path("any");
  std::deque<std::string> other_paths;
  std::vector<Place> places;
  places.reserve(wheel.facts.members.size());
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.is_folder() || !wheel::path_hazard(member.name).empty()) continue;
    const Strings parts = split(member.name, '/');
    if (wheel::is_data_folder(parts[0]) &&
        (parts.size() < 3 || !contains(words("purelib platlib scripts headers data"), parts[1]))) {
      found.add_at(member.name, "in .data, files belong under purelib, platlib, scripts, headers or data");
    }
    const std::string path = wheel::installed_path(member.name);
    if (in_site_packages.starts_with(path + "/"))
      found.add_at(member.name, "it is a file, but site-packages needs a folder of that name");
    const std::string shown = wheel::shown_path(path);
    places.push_back({shown == member.name ? member.name : other_paths.emplace_back(shown), &member});
  }
  std::ranges::stable_sort(places, {}, &Place::path);
  const Place* first = nullptr;
  for (const Place& place : places) {
    if (first && first->path == place.path) {
      if (first->member->name != place.member->name)
        found.add_at(place.member->name, "it is installed at the same path as " + first->member->name);
      continue;
    }
    first = &place;
    const std::string folder = fmt("{}/", place.path);
    const auto inside = std::ranges::lower_bound(places, folder, {}, &Place::path);
    if (inside != places.end() && inside->path.starts_with(folder))
      found.add_at(place.member->name, "it is a file, but {} needs a folder of that name",
                   inside->member->name);
  }
}

const Registered registered({
    .id = "archive/path-conflict",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "Two members would be installed at one path, or a member is in an unknown folder of .data.",
    .why = "The installation fails, or one file silently replaces another.",
    .fix = "give each file one place",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
