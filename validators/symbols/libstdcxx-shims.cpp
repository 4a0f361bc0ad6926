#include "audit/cxx_leaks.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  if (const CxxLeak leak = CxxLeak::of(wheel, binary); !leak.symbols.empty() && leak.is_harmless)
    found.add(leak.describe());
}

const Registered registered({
    .id = "symbols/libstdcxx-shims",
    .severity = Severity::Note,
    .finds =
        "A library that exports only stateless helpers of libstdc++, such as constructors of exceptions. The "
        "compilers of manylinux images link these in to fill the gaps of an old system library.",
    .why = "They behave the same whichever copy is used, so this is only untidy.",
    .fix = "link with -Wl,--exclude-libs,ALL",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
