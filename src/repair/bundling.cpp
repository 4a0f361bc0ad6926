#include "repair/bundling.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "elf/alias.hpp"
#include "gpu/kernel_pack.hpp"
#include "sys/parallel.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::repair {
namespace {

std::string folder_for(const RepairContext& context, const Closure& closure) {
  const fs::path wanted = context.request.folder.empty() ? context.top_folder(context.request.folder_suffix)
                                                         : context.request.folder;
  const std::string folder = (wanted / "").lexically_normal().parent_path();
  if (folder.empty() || !wheel::path_hazard(folder).empty() ||
      !wheel::lands_in_site_packages(folder + "/lib"))
    fail("libraries cannot go into '{}'; name a folder inside the wheel", wanted);
  // From a top-level folder, ../share and ../.kpack would be everybody's.
  const bool looks_above =
      std::ranges::any_of(closure.external_libraries, [&](const Closure::ExternalLibrary& library) {
        const policy::Runtime* runtime = context.policy.vendors.runtime_of(library.name());
        return library.elf->section(gpu::kernel_pack_section) ||
               (runtime && std::ranges::any_of(runtime->share, &policy::Runtime::Share::above_library));
      });
  return looks_above && !folder.contains('/') ? folder + "/lib" : folder;
}

bool keeps_name(const RepairContext& context, const Closure& closure,
                const Closure::ExternalLibrary& library) {
  const policy::Runtime* runtime = context.policy.vendors.runtime_of(library.name());
  // An unedited library goes on asking for the old name. What hosts have, it takes from them.
  const auto asks_by_old_name = [&](const elf::Link& link) {
    return link.to.elf == library.elf && context.must_not_edit(link.from.path) &&
           !context.policy.platforms.host_provides(link.name);
  };
  return library.is_plug_in || (runtime && runtime->keep_names) || context.must_not_edit(library.name()) ||
         std::ranges::any_of(closure.links, asks_by_old_name) ||
         matches_any(context.request.keep_names, library.name());
}

void plan_aliases(const RepairContext& context, Plan& plan) {
  for (const Bundled& opener : plan.bundled) {
    const policy::Runtime* runtime = context.policy.vendors.runtime_of(opener.member);
    if (!runtime) continue;
    for (const policy::Runtime::Parts& parts : runtime->parts) {
      for (const std::string& name :
           matches(parts.of, base_name(opener.member)) ? parts.unversioned : Strings()) {
        const std::string member = fs::path(opener.member).replace_filename(name);
        const Bundled* target = find_by(
            plan.bundled, [&](const Bundled& it) { return it.member.starts_with(member + "."); }, true);
        if (!target || context.facts.member(member) || find_by(plan.bundled, &Bundled::member, member))
          continue;
        plan.aliases[member] =
            elf::alias_library(target->file->elf(), std::string(base_name(target->member)));
        plan.record(member, fmt("write an alias of {}", base_name(target->member)),
                    fmt("{} opens it by this name", base_name(opener.member)));
      }
    }
  }
}

void pass_on_advice(const RepairContext& context, const Closure& closure, Plan& plan) {
  std::map<const policy::Runtime*, bool> has_plug_in;
  for (const Closure::ExternalLibrary& library : closure.external_libraries)
    has_plug_in[context.policy.vendors.runtime_of(library.name())] |= library.is_plug_in;
  for (const auto& [runtime, heeded] : has_plug_in) {
    if (runtime && !runtime->advice.empty() && !heeded) plan.notes.push_back(runtime->advice);
  }
}

}  // namespace

void plan_bundling(const RepairContext& context, const Closure& closure, const HostLibraries& host,
                   Plan& plan) {
  const std::string folder = folder_for(context, closure);
  plan.bundled.resize(closure.external_libraries.size());
  sys::parallel_for(plan.bundled.size(), context.request.jobs, [&](size_t i) {
    const Closure::ExternalLibrary& library = closure.external_libraries[i];
    const LibraryFile& file = host.file_of(library);
    const std::string name = keeps_name(context, closure, library)
                                 ? library.name()
                                 : policy::private_name(library.name(), file.sha256());
    plan.bundled[i] = {.member = folder + "/" + name, .source = file.content().path(), .file = &file};
  });

  std::map<std::string, const Bundled*> by_member;
  for (size_t i = 0; i < plan.bundled.size(); ++i) {
    const Bundled& bundled = plan.bundled[i];
    const auto [first, is_new] = by_member.emplace(bundled.member, &bundled);
    if (!is_new && first->second->file->sha256() != bundled.file->sha256())
      fail<Rejected>("{} and {} differ, but both are needed and must keep one name", first->second->source,
                     bundled.source);
    if (context.facts.member(bundled.member))
      fail<Rejected>("{} would replace the wheel's own {}; choose another folder", bundled.source,
                     bundled.member);
    if (is_new)
      plan.record(bundled.member, fmt("bundle {}", bundled.source), closure.external_libraries[i].reason);
  }
  plan_aliases(context, plan);
  pass_on_advice(context, closure, plan);
}

}  // namespace wheelsmith::repair
