#include "repair/closure.hpp"

#include <set>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "repair/dependencies.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::repair {
namespace {

using Route = elf::Link::Route;
using ExternalLibrary = Closure::ExternalLibrary;
using recipe::RuntimeMode;

/// Not by their bytes, which installing changes, but by what they export.
bool are_builds_of_one_library(const elf::Summary& one, const elf::Summary& other) {
  const auto exports = [](const elf::Summary& library) {
    std::set<std::string_view> names;
    for (const elf::Symbol& symbol : library.symbols) {
      if (symbol.is_exported()) names.insert(symbol.name);
    }
    return names;
  };
  const auto ours = exports(one);
  const auto theirs = exports(other);
  const auto shared = static_cast<size_t>(
      std::ranges::count_if(theirs, [&](std::string_view name) { return ours.contains(name); }));
  return 2 * shared >= std::min(ours.size(), theirs.size());
}

class Tracer {
 public:
  Tracer(const RepairContext& context, const Copies& copies, HostLibraries& host)
      : context_(&context),
        copies_(&copies),
        host_(&host),
        search_({.open = [this](const std::string& path) { return open(path); },
                 .is_provided = [this](const std::string& name) { return is_provided(name); },
                 .library_path = host.library_path(),
                 .default_folders = host.default_folders()}) {
    found_.site.install(context.facts);
    for (const wheel::Facts* companion : context.companions) found_.companions.install(*companion);
    for (const elf::Object& object : found_.site.objects()) {
      if (object.elf->identity == context.view.machine->identity && !copies.contains(object.path))
        found_.own.push_back(object);
    }
    roots_ = found_.own;
  }

  Closure trace() && {
    add_plug_ins();
    // It goes round until the parts that libraries open by name bring in nothing new.
    for (size_t traced = 0, examined = 0; traced < roots_.size();) {
      traced = roots_.size();
      found_.links = elf::trace(roots_, search_);
      while (exclude_by_path()) found_.links = elf::trace(roots_, search_);
      for (const elf::Link& link : found_.links) {
        if (link.to.elf && !wheel::is_installed_path(link.to.path))
          add({{link.to}, fmt("{} needs it", base_name(link.from.path))});
      }
      for (; examined < found_.external_libraries.size(); ++examined)
        add_parts_of(ExternalLibrary(found_.external_libraries[examined]));
    }
    append(found_.links, links_of_optional_parts_);
    settle_missing();
    return std::move(found_);
  }

 private:
  std::optional<elf::Object> find_own(const std::string& name, const elf::Object& needer) const {
    const auto object = found_.site.find_by_name(name, needer);
    return object ? open(object->path) : object;
  }

  std::optional<elf::Object> open(const std::string& path) const {
    if (wheel::is_installed_path(path)) {
      const auto copy = copies_->find(fs::path(path).lexically_normal());
      return found_.site.open(copy == copies_->end() ? path : copy->second);
    }
    if (const auto newer = context_->newer_copies.find(std::string(base_name(path)));
        newer != context_->newer_copies.end())
      return host_->open(newer->second);
    // A raw wheel often points into its build folder for a library that it ships itself. Its own copy wins.
    const auto outside = host_->open(path);
    const auto own = outside ? found_.site.find_by_name(path, *outside) : std::nullopt;
    return own && are_builds_of_one_library(*own->elf, *outside->elf) ? std::nullopt : outside;
  }

  bool is_provided(const std::string& name) const {
    if (context_->leaves_to_host(name) || found_.excluded_by_path.contains(name)) return true;
    const auto mode = context_->mode_of(name);
    if (mode == RuntimeMode::Bundled || find_own(name, found_.own.front())) return false;
    // A second copy of a framework would have state of its own.
    const policy::Runtime* runtime = context_->policy.vendors.runtime_of(name);
    if (runtime && !runtime->framework_module.empty() && is_required_already(*context_, name)) return true;
    return mode == RuntimeMode::Dependency || found_.companions.find_by_name(name, found_.own.front());
  }

  /// As with auditwheel, an exclusion may name where a library is. Returns whether that brought up a new one.
  bool exclude_by_path() {
    bool any = false;
    for (const elf::Link& link : found_.links) {
      if (!link.to.elf || wheel::is_installed_path(link.to.path)) continue;
      for (const std::string& pattern : context_->request.exclude) {
        if (matches(pattern, link.to.path) ||
            matches(pattern, host_->file_of(link.to).content().path().native()))
          any |= found_.excluded_by_path.emplace(link.name, pattern).second;
      }
    }
    return any;
  }

  bool add(ExternalLibrary library) {
    if (!seen_.insert(library.elf).second) return false;
    found_.external_libraries.push_back(std::move(library));
    return true;
  }

  /// Adds a library that nothing links to.
  void add_opened_by_name(const ExternalLibrary& library) {
    if (is_provided(library.name()) || !open(library.path) || !add(library)) return;
    if (context_->policy.vendors.is_plug_in(library.name())) {
      // Such a part serves users who have what it needs, such as their own MPI. That must not be bundled.
      for (const std::string& name : library.elf->needed)
        links_of_optional_parts_.push_back(
            {.from = library, .name = name, .route = is_provided(name) ? Route::Provided : Route::Missing});
      return;
    }
    roots_.push_back(library);
    add_unique(search_.library_path, std::string(folder_of(library.path)));
  }

  /// The matches in the first folder that has any, one for each library: of a chain of links, its SONAME.
  std::vector<elf::Object> find_matches(const std::string& pattern, const Strings& folders) const {
    std::vector<elf::Object> matches;
    for (const std::string& folder : folders) {
      for (const fs::path& file : sys::find_paths(folder, pattern)) {
        const auto library = host_->open(file);
        const auto soname = [](const elf::Object& other) { return other.elf->soname; };
        if (!library) continue;
        elf::Object* same = soname(*library).empty() ? nullptr : find_by(matches, soname, soname(*library));
        if (!same) matches.push_back(*library);
        if (same && file.filename() == soname(*library)) *same = *library;
      }
      if (!matches.empty()) break;
    }
    return matches;
  }

  void add_plug_ins() {
    for (const std::string& pattern : context_->request.plug_ins) {
      Strings folders = search_.library_path;
      append(folders, search_.default_folders);
      const auto matches =
          pattern.starts_with('/') ? find_matches(pattern.substr(1), {"/"}) : find_matches(pattern, folders);
      if (matches.empty())
        missing_.push_back(fmt("the plug-in {} (looked in {})", pattern, abridged(folders, 6)));
      for (const elf::Object& library : matches) {
        if (context_->leaves_to_host(std::string(base_name(library.path))))
          fail("the plug-in {} is also left to the host; see --bundle-host and --exclude", library.path);
        add_opened_by_name({{library}, "it is named as a plug-in", true});
      }
    }
  }

  void add_parts_of(const ExternalLibrary& library) {
    const policy::Runtime* runtime = context_->policy.vendors.runtime_of(library.name());
    if (!runtime) return;
    const Strings beside = {std::string(folder_of(library.path)),
                            host_->file_of(library).content().path().parent_path()};
    Strings anywhere = beside;
    append(anywhere, search_.library_path);
    for (const policy::Runtime::Parts& rule : runtime->parts) {
      if (!matches(rule.of, library.name())) continue;
      std::vector<elf::Object> parts;
      for (const std::string& pattern : rule.required) {
        const auto matches = find_matches(pattern, anywhere);
        if (matches.empty() && !is_provided(pattern))
          add_unique(missing_, fmt("{}, which {} opens by name", pattern, library.path));
        append(parts, matches);
      }
      for (const std::string& pattern : rule.optional) append(parts, find_matches(pattern, beside));
      for (const elf::Object& part : parts) {
        if (!find_by(found_.external_libraries, &ExternalLibrary::name, ExternalLibrary{{part}}.name()))
          add_opened_by_name({{part}, fmt("{} opens it by name", library.name()), false, library.elf});
      }
    }
  }

  /// A library that the loader would miss may yet be in the wheel, be bundled for another file, or come with
  /// a wheel that this one requires.
  void settle_missing() {
    for (elf::Link& link : found_.links) {
      if (link.route != Route::Missing) continue;
      if (const auto own = find_own(link.name, link.from)) {
        link.to = *own;
      } else if (const ExternalLibrary* bundled =
                     find_by(found_.external_libraries, &ExternalLibrary::name, link.name)) {
        link.to = static_cast<const elf::Object&>(*bundled);
      } else if (!context_->mode_of(link.name) && is_required_already(*context_, link.name)) {
        link.route = Route::Provided;
      } else if (!context_->policy.vendors.is_plug_in(link.from.path)) {
        missing_.push_back(fmt(
            "{}, which {} needs (looked in {})", link.name, wheel::shown_path(link.from.path),
            link.looked_in.empty() ? "no folder" : abridged(mapped(link.looked_in, wheel::shown_path), 6)));
      }
    }
    if (missing_.empty()) return;
    for (const std::string& file : host_->passed_over())
      missing_.push_back("(found but not used: " + file + ")");
    fail<Rejected>(
        "cannot find\n  {}\nAdd its folder to {} or the recipe's repair.library_paths; or, if users get it "
        "elsewhere, say so with --with, --runtime or --exclude",
        join(missing_, "\n  "),
        context_->request.default_folders || !context_->request.sysroot.empty() ? "AUDITWHEEL_LD_LIBRARY_PATH"
                                                                                : "LD_LIBRARY_PATH");
  }

  const RepairContext* context_;
  const Copies* copies_;
  HostLibraries* host_;
  elf::Search search_;
  std::vector<elf::Object> roots_;
  std::set<const elf::Summary*> seen_;
  std::vector<elf::Link> links_of_optional_parts_;
  Strings missing_;
  Closure found_;
};

}  // namespace

std::string Closure::ExternalLibrary::name() const {
  return std::string(base_name(is_plug_in || elf->soname.empty() ? path : elf->soname));
}

Closure find_closure(const RepairContext& context, const Copies& copies, HostLibraries& host) {
  return Tracer(context, copies, host).trace();
}

}  // namespace wheelsmith::repair
