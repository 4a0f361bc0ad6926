#include <unordered_map>

#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  std::unordered_map<std::string, const wheel::Member*> seen;
  for (const wheel::Member& member : wheel.facts.members) {
    const auto [other, is_new] = seen.emplace(lower(member.name), &member);
    if (!is_new && other->second->name != member.name)
      found.push_back({member.name, "it differs only by case from " + other->second->name});
  }
}

const Registered registered({
    .id = "archive/case-collision",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "Members whose names differ only by letter case.",
    .why = "On macOS, Windows and some mounted volumes they are one file, and one replaces the other.",
    .fix = "rename one of them",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
