#include "wheel/import_graph.hpp"

#include <ranges>

#include "base/format.hpp"
#include "base/text.hpp"
#include "pep/entry_points.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::wheel {
namespace {

using When = ImportStatement::When;

std::string parent_of(const std::string& module) {
  return module.substr(0, module.contains('.') ? module.rfind('.') : 0);
}

bool is_package(const Member& member) { return base_name(member.name).starts_with("__init__."); }

bool is_private(const std::string& module) {
  return std::ranges::any_of(split(module, '.') | std::views::drop(1), [](const std::string& part) {
    return (part.starts_with('_') && part != "__main__") || part == "internal" || part == "backend" ||
           part == "backends";
  });
}

std::string_view stem_of(std::string_view library) { return split_once(base_name(library), ".").first; }

}  // namespace

bool is_for_developers(const std::string& module) {
  static const Strings folders =
      words("test tests testing example examples benchmark benchmarks docs conftest setup");
  return std::ranges::any_of(split(module, '.'), [](const std::string& part) {
    return contains(folders, part) || part.starts_with("test_") || part.ends_with("_test") ||
           part.ends_with("_benchmark");
  });
}

ImportGraph::ImportGraph(const Facts& facts, const std::vector<const Facts*>& dependencies)
    : libraries_(facts) {
  index(facts, true);
  for (const std::string& folder : installed_) {
    const PythonSource* above = source_of(parent_of(folder));
    if (above && (above->makes_modules || above->copies_namespace))
      path_entries_[parent_of(folder)].push_back(folder);
  }
  for (const Facts* dependency : dependencies) index(*dependency, false);
  for (const auto& [module, member] : modules_) {
    if (!member->python || is_for_developers(module)) continue;
    if (is_outermost(module, *member)) run(module, turns_);
    if (!is_private(module) && !member->python->imports.empty()) run(module, public_turns_);
  }
  for (const pep::Command& command : pep::commands_in(facts.entry_points)) {
    if (!command.needs_an_extra) run(command.module, turns_);
  }
  for (const auto& [module, member] : modules_) {
    if (!member->python) continue;
    for (const ImportStatement& statement : member->python->imports) record(module, statement);
  }
  note_loading(facts);
}

/// In a namespace, the outermost packages are what users import.
bool ImportGraph::is_outermost(const std::string& module, const Member& member) const {
  for (std::string above = parent_of(module); !above.empty(); above = parent_of(above)) {
    if (modules_.contains(above)) return false;
  }
  return !module.contains('.') || is_package(member);
}

void ImportGraph::note_loading(const Facts& facts) {
  const bool has_unseen_imports = std::ranges::any_of(facts.members, [](const Member& member) {
    return member.python && member.python->imports_by_name && !is_for_developers(module_name(member.name));
  });
  for (const Member& member : facts.members) {
    if (!member.python || is_unrelated(member, has_unseen_imports)) continue;
    uses_rtld_global_ = uses_rtld_global_ || member.python->mentions_rtld_global;
    opens_libraries_ = opens_libraries_ || member.python->opens_libraries;
  }
}

/// A file that no import ties to the others, and that names none of the libraries, loads none of them.
bool ImportGraph::is_unrelated(const Member& member, bool has_unseen_imports) const {
  const std::string module = module_name(member.name);
  if (uses_.contains(module) || is_package(member) || turns_.contains(module)) return false;
  if (is_for_developers(module)) return true;
  const auto is_own = [&](const ImportStatement& statement) {
    return statement.module.starts_with('.') || is_installed(statement.module);
  };
  const auto is_of_binary = [&](const std::string& name) { return binary_stems_.contains(stem_of(name)); };
  // A module that is there for nobody else is imported somehow, if only by a binary.
  return !has_unseen_imports && !module.empty() && !is_private(module) &&
         std::ranges::none_of(member.python->imports, is_own) &&
         std::ranges::none_of(member.python->library_names, is_of_binary);
}

void ImportGraph::record(const std::string& importer, const ImportStatement& statement) {
  for (const std::string& target : targets_of(statement, importer)) {
    for (const std::string& name : {target, std::string(split_once(target, ".").first)})
      uses_[name] = std::max(uses_[name], statement.when);
    const Strings stand_ins = is_installed(target) ? Strings() : stand_ins_for(target);
    for (const std::string& name : stand_ins)
      uses_[name] = std::max(uses_[name],
                             std::min(statement.when, stand_ins.size() > 1 ? When::Sometimes : When::Always));
  }
  if (statement.when == When::Always) find_missing(importer, statement);
}

void ImportGraph::index(const Facts& facts, bool is_own) {
  for (const Member& member : facts.members) {
    if (member.elf) binary_stems_.emplace(stem_of(member.name));
    // Stubs describe a module, and cannot take its place. Installers make no folder that would be empty.
    if (!lands_in_site_packages(member.name) || member.name.ends_with(".pyi") || member.is_folder()) continue;
    const std::string module = module_name(member.name);
    // Any folder can be imported, as a namespace package.
    std::string folder = replace_all(folder_of(shown_path(installed_path(member.name))), "/", ".");
    while (!folder.empty() && installed_.insert(folder).second) folder = parent_of(folder);
    if (!module.empty() && !is_own) installed_.insert(module);
    if (!is_own) continue;
    if (member.python) {
      for (const std::string& name : member.python->library_names) library_stems_.emplace(stem_of(name));
    }
    // A compiled module often has its source beside it, which shows what it imports.
    if (!module.empty() && (member.python || !modules_.contains(module))) modules_[module] = &member;
  }
}

const PythonSource* ImportGraph::source_of(const std::string& module) const {
  const auto found = modules_.find(module);
  return found == modules_.end() ? nullptr : found->second->python.get();
}

/// The module that a statement names, then those of its names that are submodules.
Strings ImportGraph::targets_of(const ImportStatement& statement, const std::string& importer) const {
  const size_t level = std::min(statement.module.find_first_not_of('.'), statement.module.size());
  std::string module = statement.module.substr(level);
  if (level > 0) {
    std::string base = importer;
    for (size_t up = is_package(*modules_.at(importer)) ? 1 : 0; up < level && !base.empty(); ++up)
      base = parent_of(base);
    if (base.empty()) return {};
    module = module.empty() ? base : fmt("{}.{}", base, module);
  }
  Strings targets = {module};
  for (const std::string& name : statement.names) {
    if (std::string submodule = fmt("{}.{}", module, name); is_found(submodule))
      targets.push_back(std::move(submodule));
  }
  return targets;
}

void ImportGraph::run(const std::string& module, Turns& turns) const {
  // A stack in place of recursion, since a wheel decides how long the chain is.
  Strings pending = {module};
  while (!pending.empty()) {
    const std::string next = pending.back();
    if (const std::string parent = parent_of(next); !parent.empty() && !turns.contains(parent)) {
      pending.push_back(parent);
      continue;
    }
    pending.pop_back();
    const PythonSource* source = turns.emplace(next, turns.size()).second ? source_of(next) : nullptr;
    if (!source) continue;
    Strings imported;
    for (const ImportStatement& statement : source->imports) {
      if (statement.when == When::Always) append(imported, targets_of(statement, next));
    }
    pending.insert(pending.end(), imported.rbegin(), imported.rend());
  }
}

/// Returns "a.cu12.b" and "a.cu13.b" for "a.b", if the package "a" may put those folders on its __path__.
Strings ImportGraph::stand_ins_for(const std::string& module) const {
  Strings found;
  for (std::string above = parent_of(module); !above.empty(); above = parent_of(above)) {
    const auto folders = path_entries_.find(above);
    if (folders == path_entries_.end()) continue;
    for (const std::string& folder : folders->second) {
      if (std::string other = folder + module.substr(above.size()); is_installed(other))
        found.push_back(std::move(other));
    }
  }
  return found;
}

/// Only a package of this wheel, in plain Python, is known to have no modules but its files.
bool ImportGraph::is_absent(const std::string& module) const {
  if (is_found(module)) return false;
  bool is_in_own_package = false;
  for (std::string above = parent_of(module); !above.empty(); above = parent_of(above)) {
    const auto found = modules_.find(above);
    if (found == modules_.end()) continue;
    const Member& member = *found->second;
    if (!member.python || !is_package(member) || member.python->makes_modules) return false;
    is_in_own_package = true;
  }
  return is_in_own_package;
}

bool ImportGraph::lacks_name(const std::string& package, const std::string& name) const {
  const PythonSource* source = source_of(package);
  if (!source || !is_package(*modules_.at(package)) || source->makes_names || name == "*" ||
      (name.starts_with("__") && name.ends_with("__")) ||
      std::ranges::binary_search(source->bound_names, name))
    return false;
  // If the package uses a name that it neither defines nor imports, another module has set it.
  const auto asks_itself_for_it = [&](const ImportStatement& statement) {
    const Strings targets = contains(statement.names, name) ? targets_of(statement, package) : Strings();
    return !targets.empty() && targets.front() == package;
  };
  if (std::ranges::binary_search(source->identifiers, name) &&
      std::ranges::none_of(source->imports, asks_itself_for_it))
    return false;
  return std::ranges::none_of(source->imports, [&](const ImportStatement& statement) {
    const Strings targets = statement.names.empty() ? Strings() : targets_of(statement, package);
    if (targets.empty() || targets.front() == package) return false;
    if (!contains(statement.names, "*")) return contains(statement.names, name);
    // A star takes a private name only from a module that lists it.
    const PythonSource* other = source_of(targets.front());
    return !name.starts_with('_') || !other || other->lists_exports || other->makes_names;
  });
}

void ImportGraph::find_missing(const std::string& importer, const ImportStatement& statement) {
  const Strings targets = targets_of(statement, importer);
  Reach reach = public_turns_.contains(importer) ? Reach::Public : Reach::Private;
  if (turns_.contains(importer)) reach = Reach::Package;
  if (targets.empty() || source_of(importer)->makes_modules ||
      (reach == Reach::Private && is_for_developers(importer)))
    return;
  Strings wanted = {targets.front()};
  for (const std::string& name : statement.names) {
    if (lacks_name(targets.front(), name)) wanted.push_back(fmt("{}.{}", targets.front(), name));
  }
  for (std::string module : wanted) {
    if (!is_absent(module)) continue;
    while (!is_found(parent_of(module))) module = parent_of(module);
    missing_.push_back({.importer = modules_.at(importer), .module = module, .reach = reach});
  }
}

std::optional<When> ImportGraph::use_of(std::string_view member) const {
  const auto found = uses_.find(module_name(member));
  return found == uses_.end() ? std::nullopt : std::optional(found->second);
}

bool ImportGraph::imports_before(const std::string& top_level, std::string_view member) const {
  if (!uses_.contains(top_level)) return false;
  const auto own_turn = turns_.find(module_name(member));
  const auto its_turn = turns_.find(top_level);
  // An import under a condition or in a `try` has no turn, and is taken to come in time.
  return own_turn == turns_.end() || (its_turn == turns_.end() ? uses_.at(top_level) != When::Always
                                                               : its_turn->second < own_turn->second);
}

bool ImportGraph::names_library(std::string_view file) const {
  return library_stems_.contains(stem_of(file));
}

bool ImportGraph::can_do_without(std::string_view member, bool is_plain_library) const {
  const auto use = use_of(member);
  if (is_plain_library && !use) return !is_extension_module(member) && !names_library(member);
  return use == When::Guarded;
}

bool uses_rtld_global(const Facts& facts) {
  return std::ranges::any_of(facts.members, [](const Member& member) {
    return member.python && member.python->mentions_rtld_global;
  });
}

}  // namespace wheelsmith::wheel
