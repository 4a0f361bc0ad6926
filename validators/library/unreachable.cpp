#include "audit/import_graph.hpp"
#include "audit/provenance.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (wheel.view.claimed.empty()) return;
  for (const elf::Link& link : wheel.links) {
    if (const Provider provider = provider_of(wheel, link); provider.kind == Provider::Kind::Unreachable) {
      const std::string& member = wheel.member_name(link.from);
      const bool may_be_opened = wheel.imports->uses_rtld_global() && !wheel.facts.member(provider.where);
      found.push_back(
          {.path = member,
           .message = fmt("it needs {}, but its search path does not lead to {}", link.name, provider.where),
           .hint = provider.hint,
           .severity = note_if(may_be_opened || wheel.is_unmodified_vendors(member))});
    }
  }
}

const Registered registered({
    .id = "library/unreachable",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds =
        "A needed library that is in the wheel or a dependency, but not on the search path of the file "
        "that needs it. It does not count if the package's Python code loads the library, or first imports "
        "the framework or dependency that has it. It is a note in an unmodified library of NVIDIA's, and for "
        "a dependency's library if the package opens some with RTLD_GLOBAL.",
    .why = "The file loads only if something else has loaded that library first. A DT_RUNPATH also hides the "
           "DT_RPATH of the files that lead to this one.",
    .fix = "give the file an $ORIGIN entry that leads to the library; `wheelsmith repair` does",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
