#include "audit/cxx_leaks.hpp"
#include "audit/demangle.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  if (const CxxLeak leak = CxxLeak::of(wheel, binary); !leak.symbols.empty() && !leak.is_harmless)
    found.add("parts of libstdc++ are exported: ").listing(owners_of(leak.symbols));
}

const Registered registered({
    .id = "symbols/leaked-libstdcxx",
    .severity = Severity::Error,
    .finds = "A library exports a statically linked libstdc++. Template instances and stateless helpers do "
             "not count.",
    .why = "Other libraries bind partly to it and partly to the system's copy, and crash.",
    .fix = "link with -Wl,--exclude-libs,ALL, or link libstdc++ dynamically",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
