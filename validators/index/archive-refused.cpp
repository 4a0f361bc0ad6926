#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const wheel::Facts& facts = wheel.facts;
  const auto report = [&](const std::string& path, const std::string& what) {
    found.add_at(path, "{} refuses {}", wheel.index.name, what);
  };
  if (const wheel::Member* member = find_by(facts.members, &wheel::Member::has_descriptor, true)) {
    report(member->name, "data descriptors, which a zip written as a stream has");
  }
  if (const wheel::Member* member = find_by(facts.members, &wheel::Member::has_comment, true))
    report(member->name, "comments on members");
  const auto has_control_character = [](const wheel::Member& member) {
    return std::ranges::any_of(member.name,
                               [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; });
  };
  if (const wheel::Member* member = find_by(facts.members, has_control_character, true))
    report(member->name, "control characters in names");
  if (facts.name && !facts.dist_info.empty()) {
    const std::string expected = fmt("{}-{}.dist-info", facts.name->distribution, facts.name->version_text);
    if (facts.dist_info != expected)
      report(facts.dist_info, fmt("a folder that is not spelled {}, as the file name has it", expected));
  }
  if (facts.archive->bytes_before + facts.archive->bytes_between + facts.archive->bytes_after > 0)
    report("", "bytes that belong to no member");
  const std::uint64_t most = wheel.index.most_expansion;
  if (most > 0 && facts.unpacked_size() > wheel.index.expansion_counts_from &&
      facts.unpacked_size() > most * facts.size) {
    report("", fmt("an expansion over {}-fold; this is {}-fold", most, facts.unpacked_size() / facts.size));
  }
}

const Registered registered({
    .id = "index/archive-refused",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .only_with = Option::Index,
    .finds = "The index refuses the zip file, for example for data descriptors, comments or stray bytes.",
    .why = "The upload fails.",
    .fix = "write the wheel with `wheelsmith repair` or an ordinary zip library",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
