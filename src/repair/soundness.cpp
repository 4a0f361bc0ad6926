#include "repair/soundness.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::repair {
namespace {

void require_versions(const elf::Link& link) {
  const Strings& defined = link.to.elf->versions_defined;
  for (const elf::VersionNeed& need : link.from.elf->version_needs) {
    // The loader only warns of a library that has no versions at all.
    if (need.library != link.name || defined.empty() || contains(defined, need.version)) continue;
    fail<Rejected>(
        "{} would not load: it needs version {} of {}, which that copy lacks. Is it the one that it was "
        "linked against?",
        wheel::shown_path(link.from.path), need.version, policy::public_name(link.name));
  }
}

}  // namespace

void require_intact(const wheel::Facts& facts) {
  const auto require = [](const auto& reading, std::string_view what) {
    if (!reading) fail<Rejected>("{}: {}", what, reading.problem);
  };
  require(facts.archive, "the archive");
  require(facts.name, "the file name");
  require(facts.metadata, "METADATA");
  require(facts.wheel_file, "WHEEL");
  require(facts.record, "RECORD");
  for (const wheel::Member& member : facts.members) {
    const std::string repeated = facts.member(member.name) == &member ? "" : "it is in the archive twice";
    for (const std::string& problem : {member.damage, join(member.ambiguities, "; "),
                                       wheel::path_hazard(member.name), repeated, member.elf.problem}) {
      if (!problem.empty()) fail<Rejected>("{}: {}", member.name, problem);
    }
  }
  for (const wheel::RecordDifference& difference : wheel::compare_with_record(facts))
    fail<Rejected>("{}: {}", difference.path, difference.detail);
}

void require_loadable(const wheel::Facts& output, const Job& job, const Plan& plan) {
  if (!job.view.machine) return;
  wheel::Site site;
  site.install(output);
  std::vector<elf::Object> binaries = site.objects();
  std::erase_if(binaries, [&](const elf::Object& object) {
    return object.elf->identity != job.view.machine->identity;
  });
  for (const wheel::Facts* companion : job.companions) site.install(*companion);

  const elf::Summary stand_in = {{.identity = job.view.machine->identity}};
  const auto open = [&](const std::string& path) {
    const std::string plain = fs::path(path).lexically_normal();
    return plan.promised.contains(plain) ? elf::Object{.path = plain, .elf = &stand_in} : site.open(path);
  };
  for (const elf::Link& link : elf::trace(binaries, {.open = open, .is_given = [&](const std::string& name) {
                                                       return job.leaves_to_host(name);
                                                     }})) {
    if (&site.wheel_at(link.from.path) != &output) continue;
    if (link.route == elf::Link::Route::Missing && !job.policy.vendors.is_plug_in(link.from.path))
      fail<Rejected>("even after the repair, {} would not find {}", wheel::shown_path(link.from.path),
                     link.name);
    if (link.to.elf) require_versions(link);
  }
}

}  // namespace wheelsmith::repair
