#include "repair/relinking.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::repair {
namespace {

using Route = elf::Link::Route;

/// One file's edits as they build up.
struct Draft {
  const elf::Object& object;
  std::string member;  ///< As it will be called.
  std::string path;    ///< Where it will be installed.
  elf::Edits edits;
  Strings rpath;
  bool is_redirected = false;
};

class Relinker {
 public:
  Relinker(const RepairContext& context, const Copies& copies, const Closure& closure, Plan& plan)
      : context_(&context), closure_(&closure), plan_(&plan) {
    for (const elf::Link& link : closure.links) links_from_[link.from.elf].push_back(&link);
    for (size_t i = 0; i < plan.bundled.size(); ++i) {
      bundled_[closure.external_libraries[i].elf] = &plan.bundled[i];
      if (closure.external_libraries[i].is_plug_in) plug_in_ = wheel::installed_path(plan.bundled[i].member);
    }
    for (const auto& [copy, kept] : copies) stand_ins_.insert(kept);
  }

  void plan() {
    for (const elf::Object& object : closure_->own) {
      const std::string& member = closure_->site.member_at(object.path).name;
      plan_->edits[member] = edits_for(object, move_if_script(object, member));
    }
    for (const elf::Object& library : closure_->external_libraries) {
      Bundled& bundled = *bundled_.at(library.elf);
      bundled.edits = edits_for(library, bundled.member);
    }
    note_idle_patterns();
  }

 private:
  /// One that matches nothing is most likely mistyped.
  void note_idle_patterns() {
    Strings needed = mapped(closure_->links, &elf::Link::name);
    append(needed, mapped(closure_->external_libraries, &Closure::ExternalLibrary::name));
    Strings entries;
    for (const elf::Object& object : closure_->own) append(entries, object.elf->search_path());
    for (const elf::Object& object : closure_->external_libraries) append(entries, object.elf->search_path());
    const auto is_idle = [](const std::string& pattern, const Strings& names) {
      return std::ranges::none_of(names, [&](const std::string& name) { return matches(pattern, name); });
    };

    const Request& request = context_->request;
    for (const std::string& pattern : request.exclude) {
      if (is_idle(pattern, needed) && !contains(std::views::values(closure_->excluded_by_path), pattern))
        plan_->notes.push_back(fmt("the exclusion '{}' matches no library that is needed", pattern));
    }
    const auto note = [&](std::string_view option, const Strings& patterns, const Strings& names) {
      for (const std::string& pattern : patterns) {
        if (is_idle(pattern, names)) plan_->notes.push_back(fmt("{} '{}' matches nothing", option, pattern));
      }
    };
    note("--keep-name", request.keep_names, needed);
    note("--bundle-host", request.bundle_host, needed);
    note("--keep-rpath", request.keep_rpath, entries);
  }

  /// Whether the loader will not get there by what the file says now.
  bool needs_redirecting(const elf::Link& link) const {
    return !link.to.path.empty() &&
           (bundled_.contains(link.from.elf) || bundled_.contains(link.to.elf) ||
            link.route == Route::Missing || link.route == Route::Provided ||
            (stand_ins_.contains(link.to.path) && base_name(link.to.path) != link.name));
  }

  /// From the scripts folder, the way to site-packages depends on the installer. Returns the member's new
  /// name.
  std::string move_if_script(const elf::Object& object, const std::string& member) {
    const auto [top, rest] = split_once(member, "/");
    if (!wheel::is_data_folder(top) || !rest.starts_with("scripts/") ||
        std::ranges::none_of(links_from_[object.elf],
                             [&](const elf::Link* link) { return needs_redirecting(*link); }))
      return member;
    const std::string moved = context_->top_folder(fmt(".{}", rest));
    plan_->record(member, fmt("move it to {}, and leave a launcher", moved),
                  "no relative path leads from the scripts folder to its libraries");
    return plan_->moved_programs[member] = moved;
  }

  void keep_portable_entries(Draft& file) {
    const bool stays = file.path == file.object.path;
    for (const std::string& entry : file.object.elf->search_path()) {
      if ((stays && wheel::stays_installed(entry, file.path)) || entry == "$ORIGIN" ||
          matches_any(context_->request.keep_rpath, entry)) {
        file.rpath.push_back(entry);
        continue;
      }
      plan_->record(file.member, fmt("drop '{}' from the search path", entry),
                    elf::is_relative_to_origin(entry) && !stays ? "the file moves"
                                                                : "it leads outside the environment");
      plan_->notes.push_back(
          fmt("{}: dropped the search path entry '{}'; --keep-rpath keeps it", file.member, entry));
    }
  }

  void reach(Draft& file, const std::string& target, bool comes_first, const std::string& why) {
    const std::string entry = wheel::origin_entry(file.path, folder_of(target));
    auto found = std::ranges::find_if(
        file.rpath, [&](const std::string& old) { return leads_to(old, file.path, target); });
    if (found == file.rpath.end()) {
      found = file.rpath.insert(found, entry);
      plan_->record(file.member, fmt("add '{}' to the search path", entry), why);
    }
    if (comes_first) std::rotate(file.rpath.begin(), found, found + 1);
    file.is_redirected = true;
  }

  void redirect(Draft& file, const elf::Link& link) {
    const bool is_bundled = bundled_.contains(link.to.elf);
    const std::string target = installed_path_of(link.to);
    if (!wheel::lands_in_site_packages(file.member)) {
      fail<Rejected>(
          "{} needs {}, but is installed outside site-packages, from where no relative path leads there. "
          "Move it into the package",
          file.member, link.name);
    }
    if (const std::string name(base_name(target)); name != link.name) {
      file.edits.renamed[link.name] = name;
      plan_->record(file.member, fmt("need {} in place of {}", name, link.name),
                    "that is its name in the wheel");
    }
    // A library that keeps its name must be found before a copy in any other wheel.
    reach(file, target, is_bundled && base_name(target) == link.name, fmt("{} is there", base_name(target)));
  }

  std::string installed_path_of(const elf::Object& object) const {
    return bundled_.contains(object.elf) ? wheel::installed_path(bundled_.at(object.elf)->member)
                                         : object.path;
  }

  /// What an unedited library loads or opens by name.
  std::vector<elf::Object> loaded_by(const elf::Object& library) {
    std::vector<elf::Object> found;
    for (const elf::Link* link : links_from_[library.elf]) {
      if (!link->to.path.empty() && !context_->policy.platforms.host_provides(link->name))
        found.push_back(link->to);
    }
    for (const Closure::ExternalLibrary& part : closure_->external_libraries) {
      if (part.opened_by == library.elf && !context_->policy.vendors.is_plug_in(part.name()))
        found.push_back(part);
    }
    return found;
  }

  /// An unedited library inherits this file's RPATH. If it has a RUNPATH it does not, and what that misses
  /// must be loaded before it is asked for.
  void lead_the_way_for(Draft& file, const elf::Object& library, std::set<const elf::Summary*>& visited) {
    if (!library.elf || !context_->must_not_edit(library.path) || !visited.insert(library.elf).second) return;
    const std::string its_path = installed_path_of(library);
    for (const elf::Object& next : loaded_by(library)) {
      const std::string target = installed_path_of(next);
      const std::string name(base_name(target));
      if (std::ranges::none_of(library.elf->search_path(),
                               [&](const std::string& entry) { return leads_to(entry, its_path, target); })) {
        const std::string why =
            fmt("{} is not edited, and does not find {} by itself", base_name(its_path), name);
        reach(file, target, false, why);
        if (library.elf->runpath && !contains(file.object.elf->needed, name) &&
            !contains(file.edits.added, name)) {
          file.edits.added.push_back(name);
          plan_->record(file.member, "also need " + name, why);
        }
      }
      lead_the_way_for(file, next, visited);
    }
  }

  static bool leads_to(const std::string& entry, const std::string& from, const std::string& target) {
    return elf::is_relative_to_origin(entry) && wheel::origin_entry(from, elf::expand_origin(entry, from)) ==
                                                    wheel::origin_entry(from, folder_of(target));
  }

  elf::Edits edits_for(const elf::Object& object, const std::string& member) {
    if (context_->must_not_edit(member)) return {};
    Draft file = {.object = object, .member = member, .path = wheel::installed_path(member)};
    const bool is_bundled = bundled_.contains(object.elf);
    keep_portable_entries(file);
    for (const elf::Link* link : links_from_[object.elf]) {
      if (context_->policy.vendors.is(policy::Role::Interpreter, link->name)) {
        if (object.elf->is_program()) continue;  // A program that embeds Python does need it.
        add_unique(file.edits.dropped, link->name);
        plan_->record(member, "no longer need " + link->name, "the running Python provides its symbols");
      } else if (needs_redirecting(*link) || (link->to.elf && file.path != object.path)) {
        redirect(file, *link);
      }
    }
    std::set<const elf::Summary*> visited;
    for (const elf::Link* link : links_from_[object.elf]) lead_the_way_for(file, link->to, visited);
    if (is_bundled) {
      reach(file, file.path, false, "what it opens by name is beside it");
      if (const std::string name(base_name(member)); name != object.elf->soname) {
        file.edits.soname = name;
        plan_->record(member, "set SONAME to " + name, "the loader must not take another copy for it");
      }
    } else if (!plug_in_.empty() && wheel::lands_in_site_packages(member) && !object.elf->dynamic.empty()) {
      reach(file, plug_in_, false, "the plug-ins are there");
    }
    const bool changes_kind =
        object.elf->runpath && (file.is_redirected || file.rpath != object.elf->runpath);
    if (changes_kind && !file.rpath.empty())
      plan_->record(member, "turn RUNPATH into RPATH", "LD_LIBRARY_PATH must not displace what is installed");
    if (changes_kind || file.rpath != object.elf->search_path()) file.edits.rpath = file.rpath;
    return file.edits;
  }

  const RepairContext* context_;
  const Closure* closure_;
  Plan* plan_;
  std::map<const elf::Summary*, std::vector<const elf::Link*>> links_from_;
  std::map<const elf::Summary*, Bundled*> bundled_;
  std::set<std::string> stand_ins_;
  std::string plug_in_;  ///< The installed path of any one.
};

}  // namespace

void plan_relinking(const RepairContext& context, const Copies& copies, const Closure& closure, Plan& plan) {
  Relinker(context, copies, closure, plan).plan();
}

}  // namespace wheelsmith::repair
