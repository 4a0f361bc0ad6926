#include "audit/cxx_leaks.hpp"
#include "audit/demangle.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  if (const CxxLeak leak = CxxLeak::of(wheel, binary); !leak.symbols.empty() && leak.is_harmless)
    found.add("helpers of libstdc++ are exported: ").listing(owners_of(leak.symbols));
}

const Registered registered({
    .id = "symbols/libstdcxx-shims",
    .severity = Severity::Note,
    .finds = "A library exports stateless helpers of libstdc++, which manylinux compilers link in.",
    .why = "This is untidy but harmless.",
    .fix = "link with -Wl,--exclude-libs,ALL",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
