#include "audit/cxx_leaks.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  if (const CxxLeak leak = CxxLeak::of(wheel, binary); !leak.symbols.empty() && !leak.is_harmless)
    found.add(leak.describe());
}

const Registered registered({
    .id = "symbols/leaked-libstdcxx",
    .severity = Severity::Error,
    .finds = "A library that exports strong definitions of libstdc++'s own symbols, from a copy that was "
             "linked in statically. Template instances, stateless helpers and a project's own "
             "specialisations are normal, "
             "and do not count.",
    .why = "Other libraries in the process bind to some of these and to the system's libstdc++ for the rest, "
           "and the two halves crash.",
    .fix = "link with -Wl,--exclude-libs,ALL or a version script, or link libstdc++ dynamically",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
