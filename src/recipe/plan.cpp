#include "recipe/plan.hpp"

#include <map>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/name.hpp"
#include "policy/pythons.hpp"
#include "recipe/merge.hpp"
#include "recipe/output.hpp"
#include "recipe/schema.hpp"
#include "recipe/slots.hpp"
#include "recipe/variables.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::recipe {
namespace {

/// Returns the layers and their overrides.
Value::List tables_of(const Recipe& recipe) {
  Value::List tables;
  for (const Value& layer : recipe.layers) {
    tables.push_back(layer);
    append(tables, layer["override"].items());
  }
  return tables;
}

/// A mistyped variable is refused even where no selected cell would come across it.
void check_variable_names(const Slots& slots) {
  const Recipe& recipe = slots.recipe();
  Variables names = variables_for({}, {});
  names["date"];
  for (const Framework& framework : slots.frameworks()) names["against." + framework.package()];
  for (const Value& table : tables_of(recipe)) {
    for (const Field& var : table["vars"].fields()) names[var.key];
  }
  for (auto& [name, value] : names) value = name;
  for (const Value& layer : recipe.layers) substitute(layer, names);
}

/// A misspelt package would drop a check or a setting in silence. A known framework may be the axis of a
/// recipe that extends this one.
void check_packages_in_conditions(const Value& value, const Strings& packages) {
  if (value.kind() == Value::Kind::List) {
    for (const Value& item : value.items()) check_packages_in_conditions(item, packages);
  }
  if (value.kind() != Value::Kind::Table) return;
  for (const auto& [key, inner] : value.fields()) {
    if (key != "when" || inner.kind() != Value::Kind::Table) {
      check_packages_in_conditions(inner, packages);
      continue;
    }
    for (const auto& [package, ranges] : inner["against"].fields()) {
      if (!contains(packages, pep::canonical_name(package)))
        ranges.refuse(fmt("'{}' is not in [matrix.against]; {}", package, suggest(package, packages)));
    }
  }
}

void check_packages_in_conditions(const Slots& slots, const policy::Policy& policy) {
  Strings packages = mapped(slots.frameworks(), &Framework::package);
  for (const std::string& known : policy.config.names_in("frameworks")) add_unique(packages, known);
  for (const Value& layer : slots.recipe().layers) check_packages_in_conditions(layer, packages);
}

/// "cu130" becomes "cu130torch2.12".
void add_pins_to_labels(Cell& cell) {
  const std::string part = id_part(cell.against, true);
  cell.pins_label = replace_all(part.substr(part.empty() ? 0 : 1), "-", ".");
  cell.variant.local_version += cell.pins_label;
  cell.variant.channel += cell.pins_label;
}

/// The settings that each value of an axis stands for, as a last layer of the recipe.
Value pins_of(const AgainstList& against) {
  const auto requiring = [&](auto requirement) {
    return Value::table({{"requires", mapped(against, requirement)}});
  };
  return Value::table(
      {{"build", requiring(&Against::build_pin)}, {"repair", requiring(&Against::wheel_requirement)}});
}

void add_framework_indexes(Cell& cell, const std::vector<Framework>& frameworks) {
  for (const auto& [package, base] : cell.resolved["indexes"]["base"].fields()) {
    const Framework* framework = find_by(frameworks, &Framework::package, pep::canonical_name(package));
    if (!framework) base.refuse(fmt("{} is not in [matrix.against]", package));
    const std::string path = framework->index_path(cell.variant);
    if (path.empty())
      base.refuse(
          fmt("the index of {} for {} is unknown; give the variant a toolkit such as \"13.0\", or name the "
              "index in indexes.extra",
              package, cell.variant.name));
    const std::string address = base.text() + (base.text().ends_with('/') ? "" : "/") + path;
    append(cell.indexes.extra, Indexes::read(Value::table({{"extra", address}})).extra);
    cell.indexes.of_frameworks.push_back(cell.indexes.extra.back());
  }
}

std::string checks_as_written(const Value& document) {
  Value checks = Value::table({});
  for (const char* key : {"imports", "import_requires", "requires", "extras", "env", "driver_stub",
                          "mock_gpu", "smoke", "driver", "skips", "needs_gpu", "reruns"}) {
    if (!document["test"][key].is_null()) checks.set(key, document["test"][key]);
  }
  return checks.fields().empty() ? "" : fingerprint_as_written(checks, document["vars"]);
}

/// What is known only before the variables are filled in.
struct AsWritten {
  Strings build_references;
  Strings test_references;
  std::string checks;
};

/// Gives the cell its version, and all of its settings as a document.
AsWritten resolve_document(Cell& cell, const Recipe& recipe, const std::optional<Night>& night) {
  Value document = recipe.under(ConditionContext::of(cell));
  if (!cell.against.empty()) document = merge(document, pins_of(cell.against));
  apply_nightly_patterns(cell, document, night);
  for (const char* used : {"variant", "nightly"}) document.erase(used);
  const Variables variables = variables_for(cell, document["vars"]);
  const Value filled_in = substitute(document, variables);
  check_against_schema(filled_in);
  cell.resolved = with_absolute_paths(filled_in);
  // The other values of an axis have no bearing on this cell, and must not make its wheel look outdated.
  Value matrix = cell.resolved["matrix"];
  matrix.erase("against");
  cell.resolved.set("matrix", matrix);
  const Value& build = document["build"];
  return {.build_references = recipe_references(
              Value::List{document["vars"], document["env"], build["steps"], build["config_settings"]},
              variables),
          .test_references = recipe_references(Value::List{document["vars"], document["test"]}, variables),
          .checks = checks_as_written(document)};
}

Cell resolve(const Slots& slots, const Slot& slot, const std::optional<Night>& night,
             const policy::Policy& policy) {
  const Recipe& recipe = slots.recipe();
  Cell cell = {.id = slot.id(),
               .project = recipe.project,
               .version = night && !night->version.empty() ? night->version : recipe.version,
               .variant = slot.variant,
               .python = slot.python,
               .against = slot.against};
  add_pins_to_labels(cell);
  Cell compiled = cell;
  AsWritten written = resolve_document(cell, recipe, night);
  if (cell.is_on_stable_abi()) {
    // Whichever cell compiles the shared wheel, it must do so as the oldest would.
    for (Against& against : compiled.against) against.version = against.built_against();
    const AsWritten oldest = resolve_document(compiled, recipe, night);
    written.build_references = oldest.build_references;
    for (const char* own : {"matrix", "test", "indexes", "slurm"}) {
      if (!cell.resolved[own].is_null()) compiled.resolved.set(own, cell.resolved[own]);
    }
    cell.resolved = compiled.resolved;
  }
  cell.read_settings(policy);
  cell.build.recipe_references = written.build_references;
  cell.test.recipe_references = written.test_references;
  cell.test.checks_as_written = written.checks;
  add_framework_indexes(cell, slots.frameworks());
  return cell;
}

std::string source_rules_of(const Recipe& recipe) {
  Strings parts;
  for (const Value& table : tables_of(recipe)) {
    for (const char* key : {"source", "extra_source", "patch", "vars", "replace"}) {
      if (!table[key].is_null()) parts.push_back(to_json(Value::List{key, table[key], table["when"]}));
    }
  }
  return sys::fingerprint(parts);
}

void refuse_clashes(const std::vector<Cell>& cells, const policy::Gpus& gpus) {
  std::map<Strings, Output> writers;
  for (const Cell& cell : cells) {
    for (const Output& output : outputs_of(cell, gpus)) {
      if (output.kind != Output::Kind::Whole && output.kind != Output::Kind::Slim) continue;
      const auto [entry, is_new] = writers.emplace(Strings{output.project(), output.variant.local_version,
                                                           cell.python.abi_tag(), cell.variant.machine},
                                                   output);
      const Output& other = entry->second;
      if (is_new || other.cell().pinned_variant() == cell.pinned_variant()) continue;
      if (output.kind != other.kind)
        fail("output.slim would write the same file name as the cell {}; leave one of them out",
             (output.kind == Output::Kind::Whole ? cell : other.cell()).id);
      fail(
          "{} and {} would write the same file name; give their variants different values of local_version "
          "or project",
          other.slimmed_for.empty() ? "the cells " + other.cell().id : other.id(),
          other.slimmed_for.empty() ? cell.id : output.id());
    }
  }
}

/// Gives each cell the others of its variant, selected or not. `slots` are in step with the cells.
void add_peers(std::vector<Cell>& cells, const std::vector<Slot>& slots, const Slots& matrix,
               const std::function<std::optional<Cell>(const Slot&)>& resolve_slot) {
  std::map<std::string, std::vector<size_t>> by_variant;
  for (size_t i = 0; i < cells.size(); ++i) by_variant[cells[i].pinned_variant()].push_back(i);
  for (const auto& [variant, selected] : by_variant) {
    auto peers = std::make_shared<std::vector<Cell>>(mapped(selected, [&](size_t i) { return cells[i]; }));
    for (const Slot& slot : matrix.peers_of(slots[selected.front()])) {
      if (find_by(*peers, &Cell::id, slot.id())) continue;
      if (std::optional<Cell> peer = resolve_slot(slot)) peers->push_back(std::move(*peer));
    }
    std::ranges::sort(*peers, {}, &Cell::id);
    for (const size_t i : selected) cells[i].peers = peers;
  }
}

}  // namespace

std::vector<Cell> plan(const Recipe& recipe, const Selection& selection, const policy::Policy& policy) {
  const Slots slots(recipe, selection, policy);
  check_variable_names(slots);
  check_packages_in_conditions(slots, policy);
  const auto known = policy::known_pythons(policy.config);
  const std::string source_rules = source_rules_of(recipe);
  const StepRules step_rules = step_rules_of(recipe);
  const auto resolve_slot = [&](const Slot& slot) -> std::optional<Cell> {
    if (!slots.obstacle(slot).empty()) return std::nullopt;
    Cell cell = resolve(slots, slot, selection.night, policy);
    if (cell.resolved["matrix"]["skip"].flag()) return std::nullopt;
    cell.variant.rocm.apply(selection.rocm);
    if (cell.variant.family == gpu::Family::Rocm) cell.indexes.rocm = cell.variant.rocm.index;
    cell.source_rules = source_rules;
    cell.step_rules = step_rules;
    return cell;
  };
  std::vector<Cell> cells;
  std::vector<Slot> filled;
  for (const Slot& slot : slots.selected()) {
    if (!contains(known, slot.python)) {
      fail(
          "Python {} is not one that wheelsmith knows ({}); a new one can be added to toolchains.toml in "
          "--config-dir",
          slot.python.text(), join(mapped(known, &pep::Python::text), ", "));
    }
    if (std::optional<Cell> cell = resolve_slot(slot)) {
      cells.push_back(std::move(*cell));
      filled.push_back(slot);
    }
  }
  if (cells.empty()) {
    const Strings reasons = mapped(left_out(recipe, selection, policy), &LeftOut::reason);
    fail("{}: the selection leaves no cell to build{}{}", recipe.file, reasons.empty() ? "" : ": ",
         join(reasons, "; "));
  }
  refuse_clashes(cells, policy.gpus);
  add_peers(cells, filled, slots, resolve_slot);
  return cells;
}

std::vector<LeftOut> left_out(const Recipe& recipe, const Selection& selection,
                              const policy::Policy& policy) {
  const Slots slots(recipe, selection, policy);
  std::vector<LeftOut> groups;
  for (const Slot& slot : slots.selected()) {
    const std::string reason = slots.obstacle(slot);
    if (reason.empty()) continue;
    LeftOut* group = find_by(groups, &LeftOut::reason, reason);
    (group ? *group : groups.emplace_back(LeftOut{.reason = reason})).cells.push_back(slot.id());
  }
  return groups;
}

Strings unmatched_overrides(const Recipe& recipe, const Selection& selection, const policy::Policy& policy) {
  const std::vector<Slot> slots = Slots(recipe, selection, policy).all();
  Strings warnings;
  for (const Value& override : recipe.layers.back()["override"].items()) {
    const auto holds_for = [&](const Slot& slot) {
      return holds(override.at("when"), slot.context(recipe.version));
    };
    // One for other versions of the project is there for the recipes that extend this one, or for nightlies.
    if (override["when"]["version"].is_null() && std::ranges::none_of(slots, holds_for))
      warnings.push_back(fmt("{}:{}: this override matches no cell of the matrix", override.place().file,
                             override.place().line));
  }
  return warnings;
}

}  // namespace wheelsmith::recipe
