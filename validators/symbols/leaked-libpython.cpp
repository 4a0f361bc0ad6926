#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  if (binary.elf->is_program() || wheel.policy.vendors.is(policy::Role::Interpreter, binary.path)) return;
  Strings leaked;
  for (const elf::Symbol& symbol : binary.elf->symbols) {
    if (symbol.is_exported() && symbol.name.starts_with("Py") && wheel.policy.stable_abi.has(symbol.name))
      leaked.emplace_back(symbol.name);
  }
  // Projects do define a function or two themselves, for Pythons that are too old to have them.
  const auto is_original = [&](const std::string& name) {
    return wheel.policy.stable_abi.note_on(name) == "3.2";
  };
  if (std::ranges::none_of(leaked, is_original)) return;
  std::ranges::sort(leaked);
  found.add("parts of Python are exported: ").listing(leaked);
}

const Registered registered({
    .id = "symbols/leaked-libpython",
    .severity = Severity::Error,
    .finds = "A library exports a statically linked libpython.",
    .why = "It crashes when it calls that second, uninitialised interpreter.",
    .fix = "link the module without libpython",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
