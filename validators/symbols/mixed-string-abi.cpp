#include "audit/string_abi.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  std::map<StringAbi, Strings> users;
  for (const auto& [path, elf] : wheel.view.binaries) {
    if (wheel.is_own(*wheel.facts.member(path)) && !elf->is_program())
      users[string_abi_of(*elf)].push_back(path);
  }
  const Strings& old = users[StringAbi::Old];
  if (old.empty() || users[StringAbi::New].empty()) return;
  found.push_back({old.front(), fmt("it uses the old string ABI{}, and {} the new one",
                                    old.size() > 1 ? fmt(", like {} more", old.size() - 1) : "",
                                    abridged(users[StringAbi::New], 3))});
}

const Registered registered({
    .id = "symbols/mixed-string-abi",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "Libraries of the project that were compiled with different values of _GLIBCXX_USE_CXX11_ABI.",
    .why = "A std::string that passes between them, even inside a struct, is read with the wrong layout.",
    .fix = "compile everything with one value, that of the framework that it links to",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
