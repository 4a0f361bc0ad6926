#include "compare/exports.hpp"

#include <set>
#include <unordered_map>

#include "base/text.hpp"
#include "policy/vendors.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::compare {
namespace {

using Libraries = std::set<const wheel::Member*>;

/// "frame/lib/libcore" for "frame/lib/libcore.so.2".
std::string library_key(const wheel::Member& member) {
  const std::string path = stable_path(member.name);
  return path.substr(0, path.find(".so", path.size() - base_name(path).size()));
}

/// What the libraries of one wheel offer.
class Interface {
 public:
  explicit Interface(const Parts& parts) {
    for (const wheel::Facts* part : parts) {
      for (const wheel::Member& member : part->members) {
        if (member.is_host_binary() && !member.elf->is_program()) add(member);
      }
    }
  }

  const std::vector<const wheel::Member*>& libraries() const { return libraries_; }
  bool has_library(const std::string& name) const { return by_name_.contains(name); }

  /// Returns the libraries that those names load, at any depth.
  Libraries loaded_by(Strings names) const {
    Libraries loaded;
    while (!names.empty()) {
      const auto found = by_name_.find(names.back());
      names.pop_back();
      if (found != by_name_.end() && loaded.insert(found->second).second)
        append(names, found->second->elf->needed);
    }
    return loaded;
  }

  /// Returns the library that takes an old one's place, with all that it loads. If there is none, any may
  /// serve.
  Libraries in_place_of(const wheel::Member& old) const {
    const auto same = by_key_.find(library_key(old));
    const auto moved = by_name_.find(std::string(base_name(old.name)));
    if (same == by_key_.end() && moved == by_name_.end()) return {libraries_.begin(), libraries_.end()};
    const wheel::Member* successor = same != by_key_.end() ? same->second : moved->second;
    Libraries scope = loaded_by(successor->elf->needed);
    scope.insert(successor);
    return scope;
  }

  /// An empty version takes any.
  bool defines(std::string_view symbol, std::string_view version, const Libraries& scope) const {
    const auto [first, last] = definitions_.equal_range(symbol);
    return std::any_of(first, last, [&](const auto& entry) {
      const auto& [library, its_version] = entry.second;
      return scope.contains(library) && (version.empty() || its_version == version);
    });
  }
  bool defines(std::string_view symbol) const { return definitions_.contains(symbol); }

 private:
  void add(const wheel::Member& library) {
    libraries_.push_back(&library);
    by_key_.emplace(library_key(library), &library);
    by_name_.emplace(base_name(library.name), &library);
    if (!library.elf->soname.empty()) by_name_.emplace(library.elf->soname, &library);
    for (const elf::Symbol& symbol : library.elf->symbols) {
      if (symbol.is_exported())
        definitions_.emplace(symbol.name, std::pair(&library, library.elf->version_defining(symbol)));
    }
  }

  std::vector<const wheel::Member*> libraries_;
  std::map<std::string, const wheel::Member*> by_key_;
  std::map<std::string, const wheel::Member*> by_name_;
  std::unordered_multimap<std::string_view, std::pair<const wheel::Member*, std::string_view>> definitions_;
};

std::vector<RemovedExport> symbols_gone(const Interface& older, const Interface& newer) {
  std::vector<RemovedExport> removed;
  for (const wheel::Member* library : older.libraries()) {
    const Libraries scope = newer.in_place_of(*library);
    for (const elf::Symbol& symbol : library->elf->symbols) {
      const std::string_view version = library->elf->version_defining(symbol);
      // The linker adds a symbol for the name of each version.
      if (!symbol.is_exported() || symbol.name == version || newer.defines(symbol.name, version, scope))
        continue;
      removed.push_back({.library = library->name,
                         .symbol = std::string(symbol.name),
                         .version = std::string(newer.defines(symbol.name, "", scope) ? version : ""),
                         .is_weak = symbol.binding != STB_GLOBAL});
    }
  }
  return removed;
}

/// Finds what the binaries of downstream wheels need of the removed things.
class Users {
 public:
  Users(const Interface& older, const Interface& newer, ExportChanges& changes)
      : older_(&older), newer_(&newer), changes_(&changes) {
    for (RemovedExport& removed : changes.symbols) by_symbol_.emplace(removed.symbol, &removed);
  }

  void add(const wheel::Facts& user) {
    const Interface own({&user});
    for (const wheel::Member& binary : user.members) {
      if (!binary.is_host_binary()) continue;
      const std::string label = fmt("{}: {}", user.file_name, binary.name);
      for (const std::string& name : binary.elf->needed) {
        if (!older_->has_library(name) || newer_->has_library(name) || own.has_library(name)) continue;
        RemovedLibrary* known = find_by(changes_->libraries, &RemovedLibrary::name, name);
        (known ? *known : changes_->libraries.emplace_back(name)).needed_by.push_back(label);
      }
      add_symbols(*binary.elf, own, label);
    }
  }

 private:
  void add_symbols(const elf::Summary& binary, const Interface& own, const std::string& label) {
    const Libraries linked = newer_->loaded_by(binary.needed);
    for (const elf::Symbol& symbol : binary.symbols) {
      if (!symbol.is_required() || own.defines(symbol.name)) continue;
      const elf::VersionNeed* need = binary.version_needed_by(symbol);
      const std::string version = need ? need->version : "";
      // A version names its library, which may be the system's.
      if ((need && !older_->has_library(need->library)) || newer_->defines(symbol.name, version, linked))
        continue;
      for (auto [next, end] = by_symbol_.equal_range(symbol.name); next != end; ++next) {
        if (next->second->version.empty() || next->second->version == version)
          add_unique(next->second->needed_by, label);
      }
    }
  }

  const Interface* older_;
  const Interface* newer_;
  ExportChanges* changes_;
  std::multimap<std::string_view, RemovedExport*> by_symbol_;
};

}  // namespace

ExportChanges removed_exports(const Parts& older, const Parts& newer,
                              const std::vector<const wheel::Facts*>& downstream) {
  const Interface before(older);
  const Interface now(newer);
  ExportChanges changes = {.symbols = symbols_gone(before, now)};
  Users users(before, now, changes);
  for (const wheel::Facts* user : downstream) users.add(*user);
  std::erase_if(changes.symbols, [](const RemovedExport& it) {
    return it.needed_by.empty() && policy::public_name(it.library) != base_name(it.library);
  });
  std::ranges::sort(changes.symbols, {}, [](const RemovedExport& it) {
    return std::make_tuple(it.needed_by.empty(), it.is_weak, std::cref(it.library), std::cref(it.symbol));
  });
  return changes;
}

std::string stable_path(std::string_view member) {
  const auto [top, rest] = split_once(member, "/");
  if (top.ends_with(".dist-info")) return fmt(".dist-info/{}", rest);
  const std::string path = wheel::shown_path(wheel::installed_path(member));
  const size_t start = path.size() - base_name(path).size();
  if (wheel::is_extension_module(path)) return path.substr(0, path.find('.', start)) + ".so";
  return path.contains(".so") ? path.substr(0, start) + policy::public_name(path) : path;
}

}  // namespace wheelsmith::compare
