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
  for (const auto& [hash, names] : copies) {
    if (names.size() < 2) continue;
    const std::uint64_t size = wheel.facts.member(names[0])->size;
    found
        .add_at(names[0], "its {} are also in {}", human_size(size),
                abridged({names.begin() + 1, names.end()}, 3))
        .note_if(size * (names.size() - 1) < worth_a_warning);
  }
  std::ranges::sort(found, {}, &Observation::path);
}

const Registered registered({
    .id = "archive/duplicate-content",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "Members of 64 KiB or more with the same content. It is a note if the copies take less than 16 "
             "MiB and less than a tenth of the wheel.",
    .why = "Users download and store each copy. Usually links were followed when the wheel was packed.",
    .fix = "ship one copy",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
