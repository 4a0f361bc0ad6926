#include "importers/project_tree.hpp"

#include "base/glob.hpp"
#include "base/toml.hpp"
#include "pep/headers.hpp"
#include "recipe/project_files.hpp"
#include "sys/file.hpp"

namespace wheelsmith::importers {
namespace {

void erase_those_in(const Strings& folders, Paths& files) {
  std::erase_if(files, [&](const fs::path& file) {
    return std::ranges::any_of(file.parent_path(),
                               [&](const fs::path& step) { return matches_any(folders, step.native()); });
  });
}

}  // namespace

ProjectTree ProjectTree::read(const fs::path& folder, Value rules) {
  ProjectTree tree = {.folder = folder, .rules = std::move(rules)};
  std::vector<std::pair<std::ptrdiff_t, std::string>> by_depth;
  for (const fs::path& file : recipe::project_files(folder)) {
    const std::string relative = file.lexically_relative(folder);
    by_depth.emplace_back(std::ranges::count(relative, '/'), relative);
  }
  std::ranges::sort(by_depth);
  for (const auto& [depth, file] : by_depth) tree.files.emplace_back(file);
  if (tree.has("pyproject.toml"))
    tree.pyproject = parse_toml(tree.text_of("pyproject.toml"), "pyproject.toml");
  return tree;
}

std::string ProjectTree::text_of(const fs::path& file) const { return sys::read_file(folder / file); }

Paths ProjectTree::named(const Strings& globs) const {
  Paths found = files;
  std::erase_if(found, [&](const fs::path& file) { return !matches_any(globs, file.filename().native()); });
  erase_those_in(rules["side_folders"].texts(), found);
  return found;
}

Paths ProjectTree::own_sources() const {
  Paths sources = named({"*.c", "*.cc", "*.cpp", "*.cxx", "*.cu", "*.cuh", "*.h", "*.hpp", "*.hip"});
  erase_those_in(rules["vendored_folders"].texts(), sources);
  return sources;
}

Strings ProjectTree::metadata(std::string_view field) const {
  return has("PKG-INFO") ? pep::Headers(text_of("PKG-INFO")).all(field) : Strings();
}

}  // namespace wheelsmith::importers
