#include "repair/bundling.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/name.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/parallel.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::repair {
namespace {

using Route = elf::Link::Route;

bool is_outside(const elf::Object& object) { return object.elf && !wheel::is_installed_path(object.path); }

std::string loaded_name(const elf::Object& object) {
  return std::string(base_name(object.elf->soname.empty() ? object.path : object.elf->soname));
}

class Planner {
 public:
  Planner(const wheel::Facts& facts, const wheel::LinuxView& view, const Request& request,
          const policy::Policy& policy, HostLibraries& host)
      : view_(&view),
        request_(&request),
        policy_(&policy),
        host_(&host),
        folder_(request.folder.empty() ? pep::escaped_name(facts.name->distribution) + ".libs"
                                       : request.folder) {
    site_.install(facts);
  }

  Bundling plan() && {
    trace_everything();
    settle_missing();
    name_bundled();
    for (const elf::Object& object : site_.objects()) {
      if (const elf::Edits edits = edits_for(object); !edits.empty())
        result_.member_edits[site_.member_at(object.path).name] = edits;
    }
    for (size_t i = 0; i < outside_.size(); ++i) result_.bundled[i].edits = edits_for(outside_[i]);
    note_unused_excludes();
    return std::move(result_);
  }

 private:
  std::optional<elf::Object> open(const std::string& path) const {
    if (wheel::is_installed_path(path)) return site_.open(path);
    // A raw wheel often points into its build folder for a library that it ships itself. Its own copy wins.
    const auto object = host_->open(path);
    return object && site_.find_by_name(path, *object) ? std::nullopt : object;
  }

  /// Goes round until the parts that libraries open by name bring in nothing new.
  void trace_everything() {
    elf::Search search = {
        .open = [&](const std::string& path) { return open(path); },
        .is_given =
            [&](const std::string& name) { return is_left_to_host(name, *view_, *request_, *policy_); },
        .library_path = mapped(request_->library_paths,
                               [](const std::string& folder) { return sys::normal(folder).string(); }),
        .default_folders = system_library_folders(*view_->machine)};
    std::vector<elf::Object> roots = site_.objects();
    std::erase_if(
        roots, [&](const elf::Object& object) { return object.elf->identity != view_->machine->identity; });
    for (size_t traced = 0; traced < roots.size();) {
      traced = roots.size();
      links_ = elf::trace(roots, search);
      for (const elf::Link& link : links_) add_outside(link.to);
      for (const elf::Object& library : std::vector(outside_)) {
        for (const elf::Object& part : parts_of(library, search)) {
          if (!add_outside(part)) continue;
          roots.push_back(part);
          add_unique(search.library_path, std::string(folder_of(part.path)));
        }
      }
    }
  }

  bool add_outside(const elf::Object& object) {
    if (!is_outside(object) || find_by(outside_, &elf::Object::elf, object.elf)) return false;
    outside_.push_back(object);
    return true;
  }

  /// The matches in the first folder that has any: the library's own, then those of the search.
  std::vector<elf::Object> find_parts(const std::string& pattern, const elf::Object& library,
                                      const Strings& elsewhere) const {
    Strings folders = {std::string(folder_of(library.path))};
    append(folders, elsewhere);
    std::vector<elf::Object> found;
    for (const std::string& folder : folders) {
      for (const fs::path& file : sys::list_folder(folder, pattern)) {
        const auto part = host_->open(file);
        if (part && part->elf->identity == library.elf->identity) found.push_back(*part);
      }
      if (!found.empty()) break;
    }
    return found;
  }

  std::vector<elf::Object> parts_of(const elf::Object& library, const elf::Search& search) {
    const policy::Runtime* runtime = policy_->vendors.runtime_of(loaded_name(library));
    if (!runtime) return {};
    std::vector<elf::Object> parts;
    for (const policy::Runtime::Parts& rule : runtime->parts) {
      if (!matches(rule.of, loaded_name(library))) continue;
      for (const std::string& pattern : rule.required) {
        const auto found = find_parts(pattern, library, search.library_path);
        if (found.empty() && !search.is_given(pattern))
          add_unique(missing_, fmt("{}, which {} opens by name", pattern, library.path));
        append(parts, found);
      }
      for (const std::string& pattern : rule.optional) append(parts, find_parts(pattern, library, {}));
    }
    std::erase_if(parts, [&](const elf::Object& part) {
      return search.is_given(loaded_name(part)) || !open(part.path);
    });
    return parts;
  }

  /// A library that the loader would miss may yet be in the wheel, or be bundled for another file.
  void settle_missing() {
    for (elf::Link& link : links_) {
      if (link.route != Route::Missing) continue;
      if (const auto own = site_.find_by_name(link.name, link.from)) {
        link.to = *own;
      } else if (const elf::Object* bundled = find_by(outside_, loaded_name, link.name)) {
        link.to = *bundled;
      } else {
        missing_.push_back(fmt("{}, which {} needs (looked in {})", link.name,
                               wheel::shown_path(link.from.path),
                               abridged(mapped(link.looked_in, wheel::shown_path), 6)));
      }
    }
    if (missing_.empty()) return;
    for (const std::string& file : host_->passed_over()) missing_.push_back("(passed over " + file + ")");
    fail<Rejected>(
        "cannot find\n  {}\nAdd its folder to LD_LIBRARY_PATH or the recipe's repair.library_paths, or "
        "exclude it if users provide it",
        join(missing_, "\n  "));
  }

  void name_bundled() {
    result_.bundled.resize(outside_.size());
    sys::parallel_for(outside_.size(), request_->jobs, [&](size_t i) {
      Bundled& bundled = result_.bundled[i];
      bundled.library = &host_->library(outside_[i]);
      bundled.source = bundled.library->file.path();
      bundled.sha256 = sys::sha256_of(bundled.library->file);
      const std::string name = loaded_name(outside_[i]);
      const policy::Runtime* runtime = policy_->vendors.runtime_of(name);
      bundled.member = folder_ + "/" +
                       (runtime && runtime->keep_names ? name : policy::private_name(name, bundled.sha256));
    });
    for (const Bundled& bundled : result_.bundled) {
      const Bundled& first = *find_by(result_.bundled, &Bundled::member, bundled.member);
      if (first.sha256 != bundled.sha256) {
        fail<Rejected>("{} and {} differ, but both are needed and must keep one name", first.source,
                       bundled.source);
      }
    }
  }

  /// Where an object will be once the repaired wheel is installed.
  std::string final_path(const elf::Object& object) const {
    if (!is_outside(object)) return object.path;
    const auto index =
        static_cast<size_t>(find_by(outside_, &elf::Object::elf, object.elf) - outside_.data());
    return wheel::installed_path(result_.bundled[index].member);
  }

  /// The entries that mean the same on every machine.
  Strings portable_entries(const elf::Object& object) {
    Strings kept;
    for (const std::string& entry : object.elf->search_path()) {
      if (wheel::stays_installed(entry, object.path)) {
        kept.push_back(entry);
      } else {
        result_.notes.push_back(
            fmt("{}: dropped the search path entry '{}'", wheel::shown_path(object.path), entry));
      }
    }
    return kept;
  }

  void redirect(const elf::Link& link, elf::Edits& edits, Strings& rpath) const {
    const std::string from = final_path(link.from);
    const std::string to = final_path(link.to);
    if (!is_outside(link.from) && !wheel::lands_in_site_packages(site_.member_at(from).name)) {
      fail<Rejected>(
          "{} needs {}, but is installed outside site-packages, from where no relative path leads there. "
          "Move it into the package and start it from an entry point",
          site_.member_at(from).name, link.name);
    }
    if (base_name(to) != link.name) edits.renamed[link.name] = base_name(to);
    const std::string entry = wheel::origin_entry(from, folder_of(to));
    const auto leads_there = [&](const std::string& old) {
      return wheel::origin_entry(from, elf::expand_origin(old, from)) == entry;
    };
    if (std::ranges::none_of(rpath, leads_there)) rpath.push_back(entry);
  }

  elf::Edits edits_for(const elf::Object& object) {
    elf::Edits edits;
    const bool outside = is_outside(object);
    Strings rpath = outside ? Strings{"$ORIGIN"} : portable_entries(object);
    for (const elf::Link& link : links_) {
      if (link.from.elf != object.elf) continue;
      if (policy_->vendors.is(policy::Role::Interpreter, link.name)) {
        // A program that embeds Python does need it.
        if (!object.elf->is_program()) add_unique(edits.dropped, link.name);
      } else if (link.to.elf && (outside || is_outside(link.to) || link.route == Route::Missing)) {
        redirect(link, edits, rpath);
      }
    }
    if (const std::string name(base_name(final_path(object))); outside && name != object.elf->soname)
      edits.soname = name;
    // DT_RPATH rather than DT_RUNPATH, so that LD_LIBRARY_PATH cannot displace what is bundled.
    const bool needs_inheritance = object.elf->runpath && (outside || !edits.renamed.empty());
    if (rpath != object.elf->search_path() || needs_inheritance) edits.rpath = rpath;
    return edits;
  }

  void note_unused_excludes() {
    for (const std::string& pattern : request_->exclude) {
      if (std::ranges::none_of(links_, [&](const elf::Link& link) { return matches(pattern, link.name); })) {
        result_.notes.push_back(fmt("the exclusion '{}' matches no library that is needed", pattern));
      }
    }
  }

  const wheel::LinuxView* view_;
  const Request* request_;
  const policy::Policy* policy_;
  HostLibraries* host_;
  std::string folder_;
  wheel::Site site_;
  std::vector<elf::Link> links_;
  std::vector<elf::Object> outside_;  ///< In step with result_.bundled.
  Strings missing_;
  Bundling result_;
};

}  // namespace

bool is_left_to_host(const std::string& library, const wheel::LinuxView& view, const Request& request,
                     const policy::Policy& policy) {
  if (policy.vendors.is(policy::Role::Driver, library) ||
      policy.vendors.is(policy::Role::Interpreter, library))
    return true;
  if (matches_any(request.exclude, library)) return true;
  return policy.platforms.host_provides(library, view.libc()) && !matches_any(request.bundle_host, library);
}

Bundling plan_bundling(const wheel::Facts& facts, const wheel::LinuxView& view, const Request& request,
                       const policy::Policy& policy, HostLibraries& host) {
  return Planner(facts, view, request, policy, host).plan();
}

}  // namespace wheelsmith::repair
