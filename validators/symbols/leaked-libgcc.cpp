#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  using policy::Role;
  if (binary.elf->is_program() || wheel.policy.vendors.is(Role::Unwinder, binary.path) ||
      wheel.policy.vendors.is(Role::CxxRuntime, binary.path))
    return;
  Strings leaked;
  for (const elf::Symbol& symbol : binary.elf->symbols) {
    if (symbol.is_exported() && symbol.name.starts_with("_Unwind_")) leaked.emplace_back(symbol.name);
  }
  std::ranges::sort(leaked);
  if (!leaked.empty()) found.add("parts of the unwinder are exported: ").listing(leaked);
}

const Registered registered({
    .id = "symbols/leaked-libgcc",
    .severity = Severity::Error,
    .finds = "A library exports a statically linked unwinder.",
    .why = "Other libraries bind to half of it, and a C++ exception then aborts the process.",
    .fix = "link libgcc dynamically, or hide it with -Wl,--exclude-libs,ALL",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
