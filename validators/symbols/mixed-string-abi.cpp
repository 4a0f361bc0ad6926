#include "audit/string_abi.hpp"
#include "audit/validator.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (!wheel.link_model) return;
  std::map<const elf::Summary*, StringAbi> abis;
  for (const auto& [path, elf] : wheel.view.binaries) {
    if (wheel.is_own(*wheel.facts.member(path)) && !elf->is_program()) abis[elf] = string_abi_of(*elf);
  }
  Strings old;
  Strings current;
  for (const wheel::LoadScope& scope : wheel.link_model->scopes()) {
    std::map<StringAbi, Strings> users;
    for (const elf::Object& object : scope.objects) {
      if (abis.contains(object.elf)) users[abis.at(object.elf)].push_back(wheel.member_name(object));
    }
    if (!users.contains(StringAbi::Old) || !users.contains(StringAbi::New)) continue;
    for (const std::string& path : users[StringAbi::Old]) add_unique(old, path);
    for (const std::string& path : users[StringAbi::New]) add_unique(current, path);
  }
  for (const std::string& path : old)
    found.add_at(path, "it uses the old string ABI, and {} the new one", abridged(current, 3));
}

const Registered registered({
    .id = "symbols/mixed-string-abi",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds =
        "Libraries that are loaded together were compiled with different values of _GLIBCXX_USE_CXX11_ABI.",
    .why = "A std::string that passes between them is misread.",
    .fix = "compile everything with the framework's value",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
