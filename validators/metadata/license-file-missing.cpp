#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const pep::Headers& metadata, Observations& found) {
  const wheel::Facts& facts = wheel.facts;
  const bool has_fixed_place = metadata.first("Metadata-Version") >= "2.4";
  for (const std::string& file : metadata.all("License-File")) {
    if (has_fixed_place && file.contains("../")) continue;  // metadata/invalid-field reports it.
    const std::string place = facts.dist_info_path(facts.is_sdist() ? file : "licenses/" + file);
    const auto is_it = [&](const wheel::Member& member) { return base_name(member.name) == base_name(file); };
    if (facts.member(fs::path(place).lexically_normal().native()) ||
        (!has_fixed_place && std::ranges::any_of(facts.members, is_it)))
      continue;
    found.add("the archive lacks the License-File ").listing({file}).with_detail("expected at " + place);
  }
}

const Registered registered({
    .id = "metadata/license-file-missing",
    .severity = Severity::Error,
    .finds = "A License-File is not in the archive.",
    .why = "Users do not get the licence, and PyPI refuses the file.",
    .fix = "include the file, or take it out of license-files",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
