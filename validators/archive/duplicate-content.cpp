#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  constexpr std::uint64_t smallest = 65536;
  const std::uint64_t worth_a_warning = std::min(16 * mebibyte, wheel.facts.unpacked_size() / 10);
  std::map<std::string, Strings> copies;
  for (const wheel::Member& member : wheel.facts.members) {
    const bool is_library =
        member.is_host_binary() && !member.elf->soname.empty();  // library/duplicate has those.
    if (member.size >= smallest && !member.sha256.empty() && !is_library)
      add_unique(copies[member.sha256], member.name);
  }
  std::uint64_t wasted = 0;
  const auto waste_of = [&](const Strings& names) {
    return wheel.facts.member(names[0])->size * (names.size() - 1);
  };
  for (const auto& [hash, names] : copies) wasted += waste_of(names);
  for (const auto& [hash, names] : copies) {
    if (names.size() < 2) continue;
    found.add_at(names[0], "the same content is also in ")
        .listing({names.begin() + 1, names.end()}, fmt("; the copies take {}", human_size(wasted)))
        .note_if(waste_of(names) < worth_a_warning);
  }
  std::ranges::sort(found, {}, &Observation::path);
}

const Registered registered({
    .id = "archive/duplicate-content",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "Members of 64 KiB or more have the same content. It is a note if no file's copies take 16 MiB "
             "or a tenth of the wheel.",
    .why = "Users download and store each copy.",
    .fix = "ship one copy",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
