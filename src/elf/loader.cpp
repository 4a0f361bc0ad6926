#include "elf/loader.hpp"

#include <deque>
#include <map>
#include <set>

#include "base/text.hpp"

namespace wheelsmith::elf {
namespace {

using Route = Link::Route;

/// One process, from the first file until everything that it needs is loaded.
class Process {
 public:
  Process(const Object& root, const Search& search) : search_(&search) { load(root, nullptr); }

  std::vector<Link> resolve_all() {
    std::vector<Link> links;
    // Breadth first, like the loader; the list grows on the way.
    for (size_t next = 0; next < loaded_.size(); ++next) {  // NOLINT(modernize-loop-convert)
      for (const std::string& name : loaded_[next].object.elf->needed)
        links.push_back(resolve(loaded_[next], name));
    }
    return links;
  }

 private:
  struct Loaded {
    Object object;
    const Loaded* parent;
  };

  void load(const Object& object, const Loaded* parent) {
    if (!paths_.insert(object.path).second) return;
    loaded_.push_back({.object = object, .parent = parent});
    if (!object.elf->soname.empty()) by_name_.emplace(object.elf->soname, object);
  }

  std::vector<std::pair<Route, std::string>> folders_for(const Loaded& needer) const {
    std::vector<std::pair<Route, std::string>> folders;
    const auto add_entries = [&](Route route, const Object& owner) {
      for (const std::string& entry : owner.elf->search_path()) {
        if (is_relative_to_origin(entry)) folders.emplace_back(route, expand_origin(entry, owner.path));
        // Any other relative entry depends on the working directory, so nothing can rely on it.
        if (entry.starts_with('/')) folders.emplace_back(route, entry);
      }
    };
    const bool has_runpath = needer.object.elf->runpath.has_value();
    for (const Loaded* owner = has_runpath ? nullptr : &needer; owner; owner = owner->parent) {
      if (!owner->object.elf->runpath)
        add_entries(owner == &needer ? Route::Rpath : Route::InheritedRpath, owner->object);
    }
    for (const std::string& folder : search_->library_path) folders.emplace_back(Route::LibraryPath, folder);
    if (has_runpath) add_entries(Route::Runpath, needer.object);
    for (const std::string& folder : search_->default_folders) folders.emplace_back(Route::Default, folder);
    return folders;
  }

  Link resolve(const Loaded& needer, const std::string& name) {
    Link link = {.from = needer.object, .name = name};
    const auto finish = [&](Route route, const Object& to) {
      return Link{.from = link.from, .name = name, .route = route, .to = to};
    };
    if (search_->is_provided(name)) return finish(Route::Provided, {});
    if (by_name_.contains(name)) return finish(Route::AlreadyLoaded, by_name_.at(name));

    const auto try_path = [&](const std::string& path) {
      const auto object = search_->open(path);
      if (!object || object->elf->identity != needer.object.elf->identity) return false;
      by_name_.emplace(name, *object);
      load(*object, &needer);
      return true;
    };
    if (name.contains('/')) {
      return try_path(expand_origin(name, needer.object.path)) ? finish(Route::Path, by_name_.at(name))
                                                               : link;
    }
    for (const auto& [route, folder] : folders_for(needer)) {
      if (try_path(join({folder, name}, "/"))) return finish(route, by_name_.at(name));
      add_unique(link.looked_in, folder);
    }
    return link;
  }

  const Search* search_;
  std::deque<Loaded> loaded_;
  std::set<std::string> paths_;
  std::map<std::string, Object> by_name_;
};

}  // namespace

bool is_relative_to_origin(std::string_view entry) {
  const std::string_view first = split_once(entry, "/").first;
  return first == "$ORIGIN" || first == "${ORIGIN}";
}

std::string expand_origin(std::string_view entry, std::string_view path) {
  if (!is_relative_to_origin(entry)) return std::string(entry);
  return std::string(folder_of(path)).append(entry.substr(split_once(entry, "/").first.size()));
}

std::vector<Link> trace(const std::vector<Object>& objects, const Search& search) {
  std::set<std::string, std::less<>> needed_names;
  for (const Object& object : objects)
    needed_names.insert(object.elf->needed.begin(), object.elf->needed.end());
  std::vector<Object> roots = objects;
  std::ranges::stable_partition(
      roots, [&](const Object& object) { return !needed_names.contains(base_name(object.path)); });

  std::vector<Link> links;
  std::map<std::pair<std::string, std::string>, size_t> positions;
  std::set<std::string> reached;
  for (const Object& root : roots) {
    if (reached.contains(root.path)) continue;
    for (Link& link : Process(root, search).resolve_all()) {
      reached.insert(link.to.path);
      const auto [position, is_new] = positions.emplace(std::pair(link.from.path, link.name), links.size());
      if (is_new) {
        links.push_back(std::move(link));
      } else if (link.route == Route::Missing) {
        links[position->second] = std::move(link);
      }
    }
  }
  return links;
}

}  // namespace wheelsmith::elf
