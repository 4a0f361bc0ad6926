#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  for (const std::string& name : binary.elf->needed) {
    const bool embeds_own = binary.elf->is_program() && wheel.site.find_by_name(name, binary);
    if (wheel.policy.vendors.is(policy::Role::Interpreter, name) && !embeds_own)
      found.add("it needs " + name);
  }
  if (std::ranges::any_of(binary.elf->symbols, [](const elf::Symbol& symbol) {
        return !symbol.defined && symbol.name.starts_with("PyFPE_");
      })) {
    found.add("it uses PyFPE symbols")
        .with_hint("build with a Python that was configured without --with-fpectl");
  }
}

const Registered registered({
    .id = "manylinux/links-libpython",
    .severity = Severity::Error,
    .finds = "A library depends on libpython, or uses the obsolete PyFPE symbols.",
    .why = "The import fails on the many Pythons that have no shared library.",
    .fix = "link to CMake's Python::Module instead of Python::Python, or run `wheelsmith repair`",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
