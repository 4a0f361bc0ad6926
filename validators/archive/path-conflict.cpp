#include <map>

#include "audit/validator.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  std::map<std::string, const wheel::Member*> installed;
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.is_folder() || !wheel::path_hazard(member.name).empty()) continue;
    const Strings parts = split(member.name, '/');
    if (wheel::is_data_folder(parts[0]) &&
        (parts.size() < 3 || !contains(words("purelib platlib scripts headers data"), parts[1]))) {
      found.push_back(
          {member.name, "in .data, files belong under purelib, platlib, scripts, headers or data"});
    }
    const auto [other, is_new] = installed.emplace(wheel::installed_path(member.name), &member);
    if (!is_new && other->second->name != member.name)
      found.push_back({member.name, "it is installed at the same path as " + other->second->name});
  }
  for (const auto& [path, member] : installed) {
    const auto inside = installed.lower_bound(path + "/");
    if (inside != installed.end() && inside->first.starts_with(path + "/")) {
      found.push_back(
          {member->name, fmt("it is a file, but {} needs a folder of that name", inside->second->name)});
    }
  }
}

const Registered registered({
    .id = "archive/path-conflict",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "Members that would be installed at one path, a file where another member needs a folder, or a "
             "folder of .data that installers do not know.",
    .why = "The installation fails, or one file silently replaces another.",
    .fix = "give each file one place",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
