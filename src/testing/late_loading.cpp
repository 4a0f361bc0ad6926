#include "testing/late_loading.hpp"

#include "base/text.hpp"
#include "wheel/code_traits.hpp"
#include "wheel/import_graph.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::testing {
namespace {

/// Code often adds the "lib" and the suffix for the system that it runs on.
std::string bare_library_name(std::string_view file) {
  std::string_view stem = split_once(base_name(file), ".").first;
  if (stem.starts_with("lib")) stem.remove_prefix(3);
  return std::string(stem);
}

std::string last_part_of(const std::string& module) { return module.substr(module.rfind('.') + 1); }

/// Returns the last parts of the names of the modules that a file imports only sometimes.
std::set<std::string> choices_in(const wheel::PythonSource& source) {
  std::set<std::string> names;
  for (const std::string& name : source.opened_names) names.insert(last_part_of(name));
  for (const wheel::ImportStatement& statement : source.imports) {
    if (statement.when == wheel::ImportStatement::When::Always) continue;
    names.insert(last_part_of(statement.module));
    names.insert(statement.names.begin(), statement.names.end());
  }
  return names;
}

}  // namespace

std::vector<OpenedLibrary> libraries_opened_by_python(const wheel::Facts& facts) {
  bool opens_any = false;
  std::set<std::string> names;
  std::set<std::string, std::less<>> needed;
  for (const wheel::Member& member : facts.members) {
    if (member.elf) needed.insert(member.elf->needed.begin(), member.elf->needed.end());
    if (!member.python || !member.python->opens_libraries ||
        wheel::is_for_developers(wheel::module_name(member.name)))
      continue;
    opens_any = true;
    for (const std::string& name : member.python->library_names) names.insert(bare_library_name(name));
    for (const std::string& name : member.python->opened_names) names.insert(bare_library_name(name));
  }
  std::vector<OpenedLibrary> libraries;
  for (const wheel::Member& member : facts.members) {
    if (!opens_any || !member.is_host_binary() || member.elf->is_program() ||
        wheel::has_init_function(*member.elf) || !wheel::lands_in_site_packages(member.name) ||
        wheel::is_for_developers(replace_all(folder_of(member.name), "/", ".")))
      continue;
    if (!needed.contains(base_name(member.name)) && !needed.contains(member.elf->soname))
      libraries.push_back({.member = &member, .is_named = names.contains(bare_library_name(member.name))});
  }
  return libraries;
}

bool is_chosen_at_run_time(const std::string& module, const Strings& others, const wheel::Facts& facts) {
  const wheel::Member* file = nullptr;
  Strings rivals;
  for (const wheel::Member& member : facts.members) {
    const std::string name = member.is_host_binary() ? wheel::module_name(member.name) : "";
    if (name == module) file = &member;
    if (contains(others, name)) rivals.push_back(last_part_of(name));
  }
  if (!file) return false;
  if (wheel::is_named_for_a_cpu(module.substr(module.find('.') + 1))) return true;
  if (wheel::ImportGraph(facts, {}).use_of(file->name) == wheel::ImportStatement::When::Always) return false;
  return std::ranges::any_of(facts.members, [&](const wheel::Member& member) {
    if (!member.python || wheel::is_for_developers(wheel::module_name(member.name))) return false;
    const std::set<std::string> choices = choices_in(*member.python);
    return choices.contains(last_part_of(module)) &&
           std::ranges::any_of(rivals, [&](const std::string& rival) { return choices.contains(rival); });
  });
}

}  // namespace wheelsmith::testing
