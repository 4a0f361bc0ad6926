#include "audit/subject.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::audit {

Subject::Subject(const wheel::Facts& wheel_facts, const Options& expected, const policy::Policy& rules)
    : facts(wheel_facts), options(expected), policy(rules), view(facts, policy.platforms) {
  if (facts.metadata) description = Description::read(*facts.metadata);
  if (!view.machine) return;
  site.install(facts);
  std::vector<elf::Object> binaries = site.objects();
  std::erase_if(binaries,
                [&](const elf::Object& object) { return object.elf->identity != view.machine->identity; });
  links = elf::trace(binaries, {.open = [&](const std::string& path) { return site.open(path); },
                                .is_given =
                                    [&](const std::string& name) {
                                      return policy.platforms.host_provides(name, view.libc()) ||
                                             policy.vendors.is_interpreter(name) ||
                                             policy.vendors.is_driver(name) ||
                                             matches_any(options.external, name);
                                    }});
}

bool Subject::is_own(const wheel::Member& member) const {
  return !policy.vendors.runtime_of(member.name) && !folder_of(member.name).ends_with(".libs") &&
         policy::public_name(member.name) == base_name(member.name);
}

std::vector<gpu::Container> Subject::device_code_of(const wheel::Member& member) const {
  if (const auto image = member.elf ? policy.gpus.loose_image(*member.elf) : std::nullopt) return {{*image}};
  return member.device_code;
}

}  // namespace wheelsmith::audit
