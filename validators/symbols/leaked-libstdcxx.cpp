#include "audit/demangle.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

/// The standard lets a program replace the allocation functions.
bool is_replaceable(std::string_view name) {
  return contains(std::array{"_Znw", "_Zna", "_Zdl", "_Zda"}, name.substr(0, 4));
}

void check(const Subject& wheel, Observations& found) {
  for (const elf::Object& binary : wheel.view.binaries) {
    // A program has the process to itself, and its copy relocations look like definitions.
    if (wheel.policy.vendors.is(policy::Role::CxxRuntime, binary.path) || binary.elf->is_program()) continue;
    Strings leaked;
    for (const elf::Symbol& symbol : binary.elf->symbols) {
      if (symbol.is_exported() && symbol.binding == STB_GLOBAL && !is_replaceable(symbol.name) &&
          wheel.policy.libstdcxx_exports.has(symbol.name)) {
        leaked.emplace_back(symbol.name);
      }
    }
    if (!leaked.empty())
      found.push_back({binary.path, fmt("it exports {} of libstdc++: {}", count_of(leaked.size(), "symbol"),
                                        grouped_symbols(leaked))});
  }
}

const Registered registered({
    .id = "symbols/leaked-libstdcxx",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A binary that exports strong definitions of libstdc++'s own symbols, from a copy that was "
             "linked in statically. Weak template instances and a project's own specialisations are normal, "
             "and do not count.",
    .why = "Other libraries in the process bind to some of these and to the system's libstdc++ for the rest, "
           "and the two halves crash.",
    .fix = "link with -Wl,--exclude-libs,ALL or a version script, or link libstdc++ dynamically",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
