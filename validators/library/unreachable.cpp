#include "audit/provenance.hpp"
#include "audit/validator.hpp"
#include "wheel/import_graph.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// True only if no Python code, binary or dependency could have loaded the library first.
bool surely_fails(const Subject& wheel, const elf::Link& link, const Provider& provider) {
  const auto may_load_it = [&](const elf::Link& other) { return other.name == link.name && other.to.elf; };
  const auto calls_dlopen = [](const auto& binary) { return binary.elf->imports("dlopen"); };
  const bool is_always_imported =
      wheel.imports->use_of(wheel.member_name(link.from)) == wheel::ImportStatement::When::Always;
  const bool may_come_with_dependency = wheel.policy.vendors.runtime_of(link.name) != nullptr ||
                                        wheel.policy.vendors.is(policy::Role::OpenMp, link.name);
  return is_always_imported && wheel.facts.member(provider.where) && !may_come_with_dependency &&
         !wheel.imports->opens_libraries() && std::ranges::none_of(wheel.links, may_load_it) &&
         std::ranges::none_of(wheel.view.binaries, calls_dlopen);
}

void check(const Subject& wheel, const elf::Link& link, Observations& found) {
  if (wheel.view.claimed.empty()) return;
  const Provider provider = provider_of(wheel, link);
  if (provider.kind != Provider::Kind::Unreachable) return;
  const bool may_be_opened = wheel.imports->uses_rtld_global() && !wheel.facts.member(provider.where);
  found.add("it needs {}, but its search path does not lead to {}", link.name, provider.where)
      .with_hint(provider.hint)
      .note_if(may_be_opened || wheel.is_unmodified_vendors(wheel.member_name(link.from)))
      .error_if(surely_fails(wheel, link, provider));
}

const Registered registered({
    .id = "library/unreachable",
    .severity = Severity::Warning,
    .finds =
        "A needed library that is in the wheel or a dependency, but not on the search path of the file "
        "that needs it. It does not count if the package's Python code loads the library, or first imports "
        "the framework or dependency that has it. It is a note in an unmodified library of NVIDIA's, and for "
        "a dependency's library if the package opens some with RTLD_GLOBAL. It is an error if an imported "
        "module needs a library of its own wheel, and nothing could have loaded that first.",
    .why = "The file loads only if something else has loaded that library first. A DT_RUNPATH also hides the "
           "DT_RPATH of the files that lead to this one.",
    .fix = "give the file an $ORIGIN entry that leads to the library; `wheelsmith repair` does",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
