#include "repair/repair.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "repair/assembly.hpp"
#include "repair/tagging.hpp"
#include "sys/folder.hpp"
#include "wheel/integrity.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::repair {
namespace {

/// A fresh RECORD would vouch for whatever is there, so damage must stop the repair.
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
  for (const wheel::RecordDifference& difference : wheel::compare_with_record(facts)) {
    fail<Rejected>("{}: {}", difference.path, difference.detail);
  }
}

void require_one_machine(const wheel::LinuxView& view) {
  for (const policy::LinuxTag& tag : view.claimed) {
    if (tag.machine != view.machine->name)
      fail<Rejected>("it is tagged {}, but {} is for {}", tag.text(), view.binaries.front().path,
                     view.machine->name);
  }
}

/// Goes by the written bytes alone, with none of the build machine's libraries in sight.
void require_loadable(const wheel::Facts& output, const Request& request, const policy::Policy& policy) {
  require_intact(output);
  const wheel::LinuxView view(output, policy.platforms);
  wheel::Site site;
  site.install(output);
  const elf::Search search = {
      .open = [&](const std::string& path) { return site.open(path); },
      .is_given = [&](const std::string& name) { return is_left_to_host(name, view, request, policy); }};
  for (const elf::Link& link : elf::trace(site.objects(), search)) {
    if (link.route == elf::Link::Route::Missing && view.machine &&
        link.from.elf->identity == view.machine->identity) {
      fail<Rejected>("even after the repair, {} would not find {}", wheel::shown_path(link.from.path),
                     link.name);
    }
  }
}

Result repair_wheel(const Request& request, const policy::Policy& policy, const store::Cache& cache,
                    Progress& progress) {
  const sys::File input = sys::File::open(request.wheel);
  const wheel::Facts facts = wheel::read_facts(input, request.wheel.filename(), request.jobs);
  require_intact(facts);

  pep::WheelName name = *facts.name;
  if (request.local_version) {
    name.version.local = request.local_version->empty() ? Strings() : split(*request.local_version, '.');
    name.version_text = name.version.text();
  }
  const wheel::LinuxView view(facts, policy.platforms);
  HostLibraries host;
  Bundling bundling;
  if (view.machine) {
    require_one_machine(view);
    bundling = plan_bundling(facts, view, request, policy, host);
    name.platforms = choose_platform_tags(view, bundling, request, policy.platforms);
  } else if (!request.allow_pure || name.platforms != Strings{"any"}) {
    fail<Rejected>("it holds no Linux library or program, so there is nothing to repair");
  }

  Result result = {.wheel = request.output_folder / name.file_name(), .notes = bundling.notes};
  if (sys::is_file(result.wheel) && fs::equivalent(result.wheel, request.wheel)) {
    fail("the repaired wheel would overwrite {}; choose another folder with -w", request.wheel);
  }
  Packer packer(cache, request.output_folder, request.jobs);
  sys::File output = sys::File::scratch(request.output_folder);
  assemble(input, facts, bundling, name, request, packer, progress, output);

  const wheel::Facts written = wheel::read_facts(output, name.file_name(), request.jobs);
  require_loadable(written, request, policy);
  output.publish(result.wheel);
  result.sha256 = written.sha256;
  for (const BundledLibrary& library : bundling.bundled) {
    if (!find_by(result.bundled, &BundledLibrary::member, library.member)) result.bundled.push_back(library);
  }
  return result;
}

}  // namespace

Result repair(const Request& request, const policy::Policy& policy, const store::Cache& cache,
              Progress& progress) {
  try {
    return repair_wheel(request, policy, cache, progress);
  } catch (const Rejected& error) {
    fail<Rejected>("{}: {}", request.wheel.filename(), error.what());
  }
}

}  // namespace wheelsmith::repair
