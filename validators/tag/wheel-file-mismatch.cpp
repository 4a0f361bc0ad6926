#include <set>

#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

/// Some backends write a compressed set, such as "py2.py3-none-any", on one line.
std::set<std::string> expanded(const Strings& lines) {
  std::set<std::string> tags;
  for (const std::string& line : lines) {
    const Strings parts = split(lower(line), '-');
    if (parts.size() != 3) {
      tags.insert(line);
      continue;
    }
    const pep::WheelName set = {.interpreters = split(parts[0], '.'),
                                .abis = split(parts[1], '.'),
                                .platforms = split(parts[2], '.')};
    for (const std::string& tag : set.tags()) tags.insert(tag);
  }
  return tags;
}

void check(const Subject& wheel, Observations& found) {
  const pep::Headers& file = *wheel.facts.wheel_file;
  if (file.entries().empty()) return;  // metadata/invalid-wheel-file reports it.
  const std::string path = wheel.facts.dist_info_path("WHEEL");
  const Strings written = file.all("Tag");
  const Strings named = wheel.facts.name->tags();
  if (written.empty() && file.body().contains("Tag:")) {
    found.push_back({path, "the Tag lines come after the end of the fields, so no parser sees them",
                     "remove the blank or stray line above them"});
  } else if (expanded(written) != expanded(named)) {
    found.push_back({path, fmt("it has {}, but the file name has {}",
                               written.empty() ? "no Tag" : abridged(written), abridged(named))});
  }
  if (const auto build = file.first("Build"); build && *build != wheel.facts.name->build) {
    found.push_back(
        {path, fmt("its Build is '{}', but the file name has '{}'", *build, wheel.facts.name->build)});
  }
}

const Registered registered({
    .id = "tag/wheel-file-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::WheelFile},
    .finds = "Tags or a build number in WHEEL that are not those of the file name.",
    .why = "`pip check` and uv go by WHEEL once the wheel is installed, and then call it unsupported or "
           "reinstall it every time.",
    .fix = "retag with `wheelsmith repair` or `wheel tags` instead of renaming the file",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
