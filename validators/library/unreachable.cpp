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
  const bool is_harmless = may_be_opened || wheel.is_unmodified_vendors(wheel.member_name(link.from));
  found.add("the search path does not lead to ")
      .listing({link.name}, is_harmless ? "; something else probably loads it first" : "")
      .with_detail("in " + provider.where)
      .with_hint(provider.hint)
      .note_if(is_harmless)
      .error_if(surely_fails(wheel, link, provider));
}

const Registered registered({
    .id = "library/unreachable",
    .severity = Severity::Warning,
    .finds = "A needed library is installed, but is not on the file's search path. It is an error if nothing "
             "could load the library first, and a note if something probably does.",
    .why = "The file loads only after something else has loaded that library.",
    .fix = "add an $ORIGIN entry that leads to the library, as `wheelsmith repair` does",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
