#include "audit/subject.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"

namespace wheelsmith::audit {
namespace {

using policy::Role;

std::vector<pep::Requirement> requirements_of(const wheel::Facts& facts, const wheel::LinuxView& view) {
  const pep::MarkerValues values =
      view.claimed.empty() ? pep::MarkerValues() : pep::linux_marker_values(view.claimed.front().machine);
  std::vector<pep::Requirement> requirements;
  for (const std::string& text : facts.metadata ? facts.metadata->all("Requires-Dist") : Strings()) {
    try {
      if (pep::Requirement requirement = pep::Requirement::parse(text); requirement.may_apply(values))
        requirements.push_back(std::move(requirement));
    } catch (const Error&) {
      continue;  // metadata/invalid-requirement reports it.
    }
  }
  return requirements;
}

bool can_be_installed_together(const pep::WheelName& one, const pep::WheelName& other,
                               const policy::Platforms& platforms) {
  const auto machine = [&](const pep::WheelName& name) {
    return platforms.parse_tag(name.platforms.front()).value_or(policy::LinuxTag()).machine;
  };
  const bool same_machine = machine(one).empty() || machine(other).empty() || machine(one) == machine(other);
  return one.project() != other.project() && same_machine &&
         std::ranges::any_of(one.pythons(), [&](pep::Python python) { return other.serves(python); });
}

}  // namespace

Subject::Subject(const wheel::Facts& wheel_facts, const Options& expected, const policy::Policy& rules,
                 const std::vector<wheel::Facts>& others)
    : facts(wheel_facts),
      options(expected),
      policy(rules),
      view(facts, policy.platforms),
      requirements(requirements_of(facts, view)) {
  if (!options.index.empty()) index = policy::IndexRules::load(options.index, policy.config);
  if (facts.metadata) description = Description::read(*facts.metadata);
  if (view.machine) site.install(facts);
  std::vector<elf::Object> binaries = site.objects();
  std::erase_if(binaries,
                [&](const elf::Object& object) { return object.elf->identity != view.machine->identity; });
  for (const wheel::Facts& other : others) {
    if (!facts.name || !can_be_installed_together(*facts.name, *other.name, policy.platforms)) continue;
    dependencies.push_back(&other);
    site.install(other);
  }
  links = elf::trace(binaries, {.open = [&](const std::string& path) { return site.open(path); },
                                .is_given =
                                    [&](const std::string& name) {
                                      return policy.platforms.host_provides(name, view.libc()) ||
                                             matches_any(options.external, name) ||
                                             policy.vendors.is(Role::Interpreter, name) ||
                                             policy.vendors.is(Role::Driver, name);
                                    }});
  std::erase_if(links, [&](const elf::Link& link) { return &site.wheel_at(link.from.path) != &facts; });
  missing_includes = find_missing_includes(*this);
}

bool Subject::is_own(const wheel::Member& member) const {
  if (const policy::Runtime* runtime = policy.vendors.runtime_of(member.name)) {
    const auto is_this = [&](const policy::Runtime::Wheel& home) {
      return facts.name && matches(home.package, facts.name->project());
    };
    return std::ranges::any_of(runtime->wheels, is_this);
  }
  return !folder_of(member.name).ends_with(".libs") &&
         policy::public_name(member.name) == base_name(member.name);
}

std::vector<gpu::Container> Subject::device_code_of(const wheel::Member& member) const {
  if (const auto image = member.elf ? policy.gpus.loose_image(*member.elf) : std::nullopt) return {{*image}};
  return member.device_code;
}

wheel::Facts read_for_audit(const fs::path& wheel, const policy::Policy& policy, unsigned jobs) {
  wheel::Extras extras = {.includes = true, .foreign_binaries = true};
  for (const policy::Runtime& runtime : policy.vendors.runtimes()) {
    if (!runtime.names_targets_in.empty()) extras.target_names_in.push_back(runtime.names_targets_in);
  }
  return wheel::read_facts(sys::File::open(wheel), wheel.filename(), jobs, extras);
}

}  // namespace wheelsmith::audit
