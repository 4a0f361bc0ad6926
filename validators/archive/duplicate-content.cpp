#include <map>

#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  constexpr std::uint64_t smallest = 65536;
  std::map<std::string, Strings> copies;
  for (const wheel::Member& member : wheel.facts.members) {
    const bool is_library =
        member.is_host_binary() && !member.elf->soname.empty();  // library/duplicate has those.
    if (member.size >= smallest && !member.sha256.empty() && !is_library)
      add_unique(copies[member.sha256], member.name);
  }
  for (const auto& [hash, names] : copies) {
    if (names.size() < 2) continue;
    found.push_back({names[0], fmt("its {} are also in {}", human_size(wheel.facts.member(names[0])->size),
                                   abridged({names.begin() + 1, names.end()}, 3))});
  }
  std::ranges::sort(found, {}, &Observation::path);
}

const Registered registered({
    .id = "archive/duplicate-content",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "Members of 64 KiB or more with the same content.",
    .why = "Users download and store each copy. Usually links were followed when the wheel was packed.",
    .fix = "ship one copy",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
