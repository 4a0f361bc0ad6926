#include "audit/string_abi.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const elf::Link& link : wheel.links) {
    if (const Strings names = only_for_other_abi(link); !names.empty()) {
      found.push_back({wheel.member_name(link.from),
                       fmt("{} has {} only for the other string ABI", link.name, abridged(names, 2))});
    }
  }
}

const Registered registered({
    .id = "symbols/string-abi-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A binary that needs a C++ function which its library has only for the other string ABI.",
    .why = "The import fails with 'undefined symbol'.",
    .fix = "compile with the same value of _GLIBCXX_USE_CXX11_ABI as the library",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
