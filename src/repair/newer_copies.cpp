#include "repair/newer_copies.hpp"

#include "base/glob.hpp"

namespace wheelsmith::repair {
namespace {

using policy::LibcVersion;

/// The oldest manylinux that the binaries fit. Where none does, it is later than all.
LibcVersion level_of(const std::vector<elf::Object>& binaries, const Job& job) {
  const policy::LinuxTag best = job.policy.platforms.assess(*job.view.machine, binaries).best;
  return best.libc == policy::LinuxTag::Libc::Gnu ? best.version : LibcVersion{~0ULL};
}

/// Without a platform to reach, a large library is bundled only to get down to the usual one.
LibcVersion wanted_level(const Job& job) {
  const policy::Platforms& platforms = job.policy.platforms;
  if (const auto asked = platforms.parse_tag(job.request.platform); asked && !asked->version.empty())
    return asked->version;
  return std::max(job.policy.usual_platform(job.view.machine->name).version,
                  level_of(job.view.binaries, job));
}

bool serves_all(const elf::Object& copy, const std::string& name, const Closure& closure) {
  return std::ranges::all_of(closure.links, [&](const elf::Link& link) {
    return link.name != name ||
           std::ranges::all_of(link.from.elf->version_needs, [&](const elf::VersionNeed& need) {
             return need.library != name || contains(copy.elf->versions_defined, need.version);
           });
  });
}

Strings folders_to_search(const Closure& closure, const HostLibraries& host) {
  Strings folders;
  for (const elf::Object& library : closure.outsiders) {
    for (const std::string& entry : library.elf->search_path())
      add_unique(folders, elf::expand_origin(entry, library.path));
  }
  append(folders, host.library_path());
  append(folders, host.default_folders());
  return folders;
}

}  // namespace

std::map<std::string, std::string> find_newer_copies(const Job& job, const Closure& closure,
                                                     HostLibraries& host) {
  Strings names;
  for (const Closure::Outsider& library : closure.outsiders) {
    const policy::Runtime* runtime = job.policy.vendors.runtime_of(library.name());
    for (const std::string& name : runtime ? runtime->may_outgrow : Strings()) {
      if (job.leaves_to_host(name) && !matches_any(job.request.exclude, name)) add_unique(names, name);
    }
  }
  std::map<std::string, std::string> copies;
  std::vector<elf::Object> bundled(closure.outsiders.begin(), closure.outsiders.end());
  for (const std::string& name : names) {
    LibcVersion reached = level_of(bundled, job);
    if (reached <= wanted_level(job)) break;
    std::vector<elf::Object> best = bundled;
    for (const fs::path folder : folders_to_search(closure, host)) {
      const auto copy = host.open(folder / name);
      if (!copy || !serves_all(*copy, name, closure)) continue;
      std::vector<elf::Object> with_it = bundled;
      with_it.push_back(*copy);
      if (const LibcVersion level = level_of(with_it, job); level < reached) {
        reached = level;
        best = with_it;
        copies[name] = copy->path;
      }
    }
    bundled = best;
  }
  return copies;
}

}  // namespace wheelsmith::repair
