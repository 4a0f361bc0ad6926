#include "compare/source.hpp"

#include "base/text.hpp"
#include "wheel/kernel_packs.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::compare {

Source Source::on_disk(const fs::path& wheel, const policy::Platforms& platforms) {
  const auto name = wheel::attempt([&] { return pep::WheelName::parse(wheel.filename().native()); });
  if (!name) fail("{}: {}", wheel, *name.problem);
  const auto list_libraries = [wheel, &platforms] {
    return mapped(wheel::libraries_beside(wheel, platforms),
                  [&](const fs::path& it) { return on_disk(it, platforms); });
  };
  return {.file = wheel.filename(),
          .identity = store::Identity::of(*name, store::read_manifest(wheel)),
          .open = [wheel] { return sys::File::open(wheel); },
          .list_libraries = list_libraries};
}

std::optional<Source> Source::libraries_for(const Profile& profile,
                                            const policy::Platforms& platforms) const {
  if (!profile.unread_libraries || !list_libraries) return std::nullopt;
  std::optional<Source> best;
  for (const Source& other : list_libraries()) {
    const pep::WheelName& name = other.identity.name;
    if (wheel::holds_libraries_of(identity.name, *profile.unread_libraries, name, platforms) &&
        (!best || dotted_numbers(name.build) > dotted_numbers(best->identity.name.build)))
      best = other;
  }
  return best;
}

OpenWheel Reader::open(const Source& wheel) const {
  OpenWheel opened = {.file = wheel.open()};
  opened.facts = naming_on_exhaustion(wheel.file, [&] {
    return wheel::read_facts(opened.file, wheel.file, jobs,
                             {.progress = progress, .known = known, .hash_whole_file = false});
  });
  const wheel::Facts& facts = opened.facts;
  if (!facts.archive) fail("{}: {}", wheel.file, *facts.archive.problem);
  if (!facts.metadata) fail("{}: METADATA: {}", wheel.file, *facts.metadata.problem);
  for (const wheel::Member& member : facts.members) {
    if (!member.damage.empty()) fail("{}: {}: {}", wheel.file, member.name, *member.damage);
  }
  wheel::add_code_of_kernel_packs(opened.file, opened.facts);
  return opened;
}

Profile Reader::read_profile(const Source& wheel) const {
  Profile profile = wheel.recorded ? *wheel.recorded : Profile::of(open(wheel).facts, nullptr, policy);
  if (const auto libraries = wheel.libraries_for(profile, policy.platforms))
    profile.add_libraries(read_profile(*libraries).gpu_code);
  return profile;
}

}  // namespace wheelsmith::compare
