#include "repair/newer_copies.hpp"

#include "base/glob.hpp"

namespace wheelsmith::repair {
namespace {

using policy::LibcVersion;

/// The oldest manylinux that the binaries fit. Where none does, it is later than all.
LibcVersion level_of(const std::vector<elf::Object>& binaries, const RepairContext& context) {
  const policy::LinuxTag best = context.policy.platforms.assess(*context.view.machine, binaries).best;
  return best.libc == policy::LinuxTag::Libc::Gnu ? best.version : LibcVersion{~0ULL};
}

/// Without a platform to reach, a large library is bundled only to get down to the usual one.
LibcVersion wanted_level(const RepairContext& context) {
  const policy::Platforms& platforms = context.policy.platforms;
  if (const auto asked = platforms.parse_tag(context.request.platform); asked && !asked->version.empty())
    return asked->version;
  return std::max(context.policy.usual_platform(context.view.machine->name).version,
                  level_of(context.view.binaries, context));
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
  for (const elf::Object& library : closure.external_libraries) {
    for (const std::string& entry : library.elf->search_path())
      add_unique(folders, elf::expand_origin(entry, library.path));
  }
  append(folders, host.library_path());
  append(folders, host.default_folders());
  return folders;
}

}  // namespace

std::map<std::string, std::string> find_newer_copies(const RepairContext& context, const Closure& closure,
                                                     HostLibraries& host) {
  Strings names;
  for (const Closure::ExternalLibrary& library : closure.external_libraries) {
    const policy::Runtime* runtime = context.policy.vendors.runtime_of(library.name());
    for (const std::string& name : runtime ? runtime->may_outgrow : Strings()) {
      if (context.leaves_to_host(name) && !matches_any(context.request.exclude, name))
        add_unique(names, name);
    }
  }
  std::map<std::string, std::string> copies;
  std::vector<elf::Object> bundled(closure.external_libraries.begin(), closure.external_libraries.end());
  for (const std::string& name : names) {
    LibcVersion reached = level_of(bundled, context);
    if (reached <= wanted_level(context)) break;
    std::vector<elf::Object> best = bundled;
    for (const fs::path folder : folders_to_search(closure, host)) {
      const auto copy = host.open(folder / name);
      if (!copy || !serves_all(*copy, name, closure)) continue;
      std::vector<elf::Object> with_it = bundled;
      with_it.push_back(*copy);
      if (const LibcVersion level = level_of(with_it, context); level < reached) {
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
