#include "repair/data_files.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "gpu/mentions.hpp"
#include "repair/kernel_packs.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::repair {
namespace {

class DataPlanner {
 public:
  DataPlanner(const RepairContext& context, Plan& plan)
      : context_(&context), plan_(&plan), targets_(context.amd_targets()) {}

  /// Returns the names of the files that were taken.
  Strings add(const recipe::ExtraData& data, const std::string& why) {
    Strings taken;
    const Paths files = sys::files_under(data.from);
    for (const fs::path& file : files) {
      const fs::path inner = file == data.from ? "" : file.lexically_relative(data.from);
      if (data.by_target && !is_for_our_targets(inner)) continue;
      // A file goes to the path itself, unless that is a folder.
      const fs::path into = inner.empty() && !data.into.ends_with('/') && !is_folder(data.into)
                                ? fs::path(data.into)
                                : fs::path(data.into) / (inner.empty() ? file.filename() : inner);
      add_file(into.lexically_normal(), file);
      taken.push_back(file.filename());
    }
    if (data.by_target && targets_.empty() && !gpu::amd_targets_in(join(taken, " ")).empty())
      plan_->notes.push_back(fmt("{} has the data for every GPU; choose with --arch", data.into));
    const std::string share =
        taken.size() == files.size() ? "" : fmt(" of {}, for {}", files.size(), join(targets_, " and "));
    plan_->record(data.into, fmt("copy {}{} from {}", count_of(taken.size(), "file"), share, data.from), why);
    return taken;
  }

  void add_for(const Closure::ExternalLibrary& library, const Bundled& bundled) {
    const Paths homes = {folder_of(library.path), bundled.source.parent_path()};
    const fs::path folder = folder_of(bundled.member);
    for (const recipe::ExtraData& pack : find_kernel_packs(*context_, bundled, homes, plan_->notes))
      add(pack, library.name() + " keeps its GPU code there");
    const policy::Runtime* runtime = context_->policy.vendors.runtime_of(library.name());
    if (!runtime) return;
    const std::string why = library.name() + " reads them";
    if (!runtime->data.folder.empty()) {
      Strings taken;
      if (const auto [home, found] = find(homes, {runtime->data.folder, deeper(runtime->data.folder)});
          !found.empty())
        taken = add({.from = found, .into = folder / found.lexically_relative(home), .by_target = true}, why);
      require_every_target(*runtime, bundled, taken, homes);
    }
    for (const policy::Runtime::Share& share : runtime->share) {
      const fs::path found = find(homes, {"../share/" + share.path, "../../share/" + share.path}).second;
      const fs::path prefix = folder.has_parent_path() ? folder.parent_path() : folder;
      if (found.empty()) {
        plan_->notes.push_back(fmt("there is no share/{} for {}", share.path, bundled.source));
      } else {
        add({.from = found, .into = prefix / "share" / share.path, .by_target = share.by_target}, why);
      }
    }
  }

 private:
  /// In a profile, "a/*b" also stands for "a/VERSION/b".
  static std::string deeper(const std::string& pattern) { return replace_all(pattern, "/*", "/*/"); }

  /// The first folder that has a match, and its last match.
  static std::pair<fs::path, fs::path> find(const Paths& folders, const Strings& patterns) {
    for (const fs::path& folder : folders) {
      for (const std::string& pattern : patterns) {
        if (const Paths found = sys::find_paths(folder, pattern); !found.empty())
          return {folder, found.back()};
      }
    }
    return {};
  }

  bool is_for_our_targets(const std::string& path) const {
    const Strings named = context_->policy.gpus.amd_targets_named_by(path);
    return targets_.empty() || named.empty() ||
           std::ranges::any_of(named, [&](const std::string& target) { return contains(targets_, target); });
  }

  bool is_folder(const std::string& path) const {
    const auto next = plan_->added_files.lower_bound(path + "/");
    return context_->facts.has_folder(path) ||
           (next != plan_->added_files.end() && next->first.starts_with(path + "/"));
  }

  void add_file(const std::string& member, const fs::path& file) {
    if (const std::string hazard = wheel::path_hazard(member); !hazard.empty())
      fail("{} cannot go into the wheel as {}: {}", file, member, hazard);
    for (std::string above(folder_of(member)); !above.empty(); above = std::string(folder_of(above))) {
      if (context_->facts.member(above) || plan_->added_files.contains(above))
        fail("{} cannot become {}, since {} is a file", file, member, above);
    }
    if (is_folder(member)) fail("{} cannot become {}, which is a folder", file, member);
    if (const wheel::Member* own = context_->facts.member(member)) {
      if (hex(own->sha256) != sys::sha256_of_file(file))
        fail<Rejected>("{} would replace the wheel's own {}", file, member);
    } else if (plan_->added_files.emplace(member, file).first->second != file) {
      fail<Rejected>("both {} and {} would become {}", plan_->added_files.at(member), file, member);
    }
  }

  bool is_of_stand_in(const Bundled& bundled) const {
    return std::ranges::any_of(bundled.file->elf().needed, [&](const std::string& name) {
      return context_->policy.vendors.is(policy::Role::StandIn, name);
    });
  }

  void require_every_target(const policy::Runtime& runtime, const Bundled& bundled, const Strings& taken,
                            const Paths& homes) {
    const std::string where = homes.front() / runtime.data.folder;
    if (taken.empty() && targets_.empty())
      plan_->notes.push_back(
          fmt("{} cannot work without its kernels, and there is nothing in {}", bundled.member, where));
    for (const std::string& target : targets_) {
      const Strings wanted = runtime.data.files_for(target);
      if (wanted.empty() ||
          std::ranges::any_of(taken, [&](const std::string& name) { return matches_any(wanted, name); }))
        continue;
      // No other build can be had for the stand-in, so the choice is left to the audit and its waivers.
      if (is_of_stand_in(bundled)) {
        plan_->notes.push_back(fmt("the stand-in's {} has no kernels for {}", runtime.name, target));
        continue;
      }
      fail<Rejected>(
          "{} has no kernels for {}: there is no {} in {}. Build against a {} that supports it, or use "
          "--runtime {}=host",
          bundled.source, target, wanted.front(), where, runtime.name, runtime.name);
    }
  }

  const RepairContext* context_;
  Plan* plan_;
  Strings targets_;
};

}  // namespace

void plan_data_files(const RepairContext& context, const Closure& closure, Plan& plan) {
  DataPlanner planner(context, plan);
  for (size_t i = 0; i < plan.bundled.size(); ++i)
    planner.add_for(closure.external_libraries[i], plan.bundled[i]);
  for (const recipe::ExtraData& data : context.request.data) {
    if (planner.add(data, "it is named as data").empty()) fail("there is no data to copy from {}", data.from);
  }
}

}  // namespace wheelsmith::repair
