#include "recipe/plan.hpp"

#include <map>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "pep/specifier.hpp"
#include "policy/pythons.hpp"
#include "recipe/schema.hpp"
#include "recipe/variables.hpp"
#include "recipe/variants.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::recipe {
namespace {

using Slot = std::pair<Variant, pep::Python>;

std::vector<pep::Python> pythons_of(const Variant& variant, const Recipe& recipe) {
  const Value listed = recipe.under({.variant = variant, .version = recipe.version})["matrix"]["python"];
  std::vector<pep::Python> pythons;
  try {
    pythons = pep::parse_pythons(listed.texts());
  } catch (const Error& error) {
    listed.refuse(error.what());
  }
  const bool is_default = listed.place().file == recipe.layers.front()["matrix"]["python"].place().file;
  if (const auto allowed = pep::Specifiers::parse(recipe.requires_python); allowed && is_default) {
    std::erase_if(pythons, [&](pep::Python python) { return !allowed->allows_any_of(3, python.minor); });
  }
  return pythons;
}

Slot parse_cell_id(const std::string& id, const Variants& variants) {
  const size_t dash = id.rfind('-');
  const auto python = pep::Python::parse(id.substr(dash + 1));
  if (dash == std::string::npos || !python) fail("'{}' is not a cell's id, such as gfx950-cp312", id);
  return {variants.named(id.substr(0, dash)), *python};
}

/// For a name such as "cu130-abi3", the cells that share that build; else none.
std::vector<Slot> slots_of_build(const std::string& name, const Variants& variants, const Recipe& recipe,
                                 const std::vector<pep::Python>& selected) {
  if (!name.ends_with("-abi3") && !name.ends_with("-py3")) return {};
  Cell cell = {.variant = variants.named(name.substr(0, name.rfind('-')))};
  std::vector<Slot> slots;
  for (const pep::Python python : selected.empty() ? pythons_of(cell.variant, recipe) : selected) {
    cell.python = python;
    cell.build.abi =
        recipe.under({.variant = cell.variant, .python = python, .version = recipe.version})["build"]["abi"]
            .text();
    if (cell.build_name() == name) slots.emplace_back(cell.variant, python);
  }
  return slots;
}

std::vector<Slot> select_slots(const Recipe& recipe, const Selection& selection,
                               const policy::Policy& policy) {
  const Variants variants(recipe, policy);
  std::vector<Variant> chosen;
  for (const policy::Arch& arch : policy.gpus.parse_archs(selection.archs))
    chosen.push_back(variants.for_arch(arch));
  for (const std::string& name : split_commas(selection.variants)) chosen.push_back(variants.named(name));
  if (chosen.empty() && selection.cells.empty()) chosen = variants.matrix();

  const auto pythons = pep::parse_pythons(selection.pythons);
  std::vector<Slot> slots;
  for (const Variant& variant : chosen) {
    for (const pep::Python python : pythons.empty() ? pythons_of(variant, recipe) : pythons)
      add_unique(slots, {variant, python});
  }
  for (const std::string& id : split_commas(selection.cells)) {
    if (const std::vector<Slot> served = slots_of_build(id, variants, recipe, pythons); !served.empty()) {
      for (const Slot& slot : served) add_unique(slots, slot);
      continue;
    }
    const Slot slot = parse_cell_id(id, variants);
    if (chosen.empty() && !pythons.empty() && !contains(pythons, slot.second))
      fail("--python leaves out the cell {}", id);
    add_unique(slots, slot);
  }
  return slots;
}

/// A mistyped variable is refused even where no selected cell would come across it.
void check_variable_names(const Recipe& recipe) {
  Variables names = variables_for({}, {});
  names["date"];
  for (const Value& layer : recipe.layers) {
    for (const Field& var : layer["vars"].fields()) names[var.key];
    for (const Value& override : layer["override"].items()) {
      for (const Field& var : override["vars"].fields()) names[var.key];
    }
  }
  for (auto& [name, value] : names) value = "";
  for (const Value& layer : recipe.layers) substitute(layer, names);
}

Cell resolve(const Recipe& recipe, const Slot& slot, const std::optional<Night>& night,
             const policy::Policy& policy) {
  const auto& [variant, python] = slot;
  Cell cell = {.id = fmt("{}-{}", variant.name, python.abi_tag()),
               .project = recipe.project,
               .version = night && !night->version.empty() ? night->version : recipe.version,
               .variant = variant,
               .python = python};
  Value document = recipe.under({.variant = variant, .python = python, .version = cell.version});
  apply_nightly_patterns(cell, document, night);
  for (const char* used : {"variant", "nightly"}) document.erase(used);
  const Variables variables = variables_for(cell, document["vars"]);
  const Value filled_in = substitute(document, variables);
  check_against_schema(filled_in);
  cell.resolved = with_absolute_paths(filled_in);
  cell.read_settings(policy);
  const Value& build = document["build"];
  cell.build.recipe_references = recipe_references(
      Value::List{document["vars"], document["env"], build["steps"], build["config_settings"]}, variables);
  cell.test.recipe_references = recipe_references(Value::List{document["vars"], document["test"]}, variables);
  return cell;
}

std::string source_rules_of(const Recipe& recipe) {
  Strings parts;
  for (const Value& layer : recipe.layers) {
    Value::List tables = {layer};
    append(tables, layer["override"].items());
    for (const Value& table : tables) {
      for (const char* key : {"source", "extra_source", "patch", "vars", "replace"}) {
        if (!table[key].is_null()) parts.push_back(to_json(Value::List{key, table[key], table["when"]}));
      }
    }
  }
  return sys::fingerprint(parts);
}

void refuse_clashes(const std::vector<Cell>& cells) {
  std::map<Strings, const Cell*> writers;
  for (const Cell& cell : cells) {
    const auto [other, is_new] = writers.emplace(
        Strings{cell.variant.local_version, cell.python.abi_tag(), cell.variant.machine}, &cell);
    if (!is_new) {
      fail(
          "the cells {} and {} would write the same file name; give their variants different local_version "
          "values",
          other->second->id, cell.id);
    }
  }
}

}  // namespace

std::vector<Cell> plan(const Recipe& recipe, const Selection& selection, const policy::Policy& policy) {
  check_variable_names(recipe);
  const auto known = policy::known_pythons(policy.config);
  const std::string source_rules = source_rules_of(recipe);
  std::vector<Cell> cells;
  for (const Slot& slot : select_slots(recipe, selection, policy)) {
    if (!contains(known, slot.second)) {
      fail(
          "Python {} is not one that wheelsmith knows ({}); a new one can be added to toolchains.toml in "
          "--config-dir",
          slot.second.text(), join(mapped(known, &pep::Python::text), ", "));
    }
    Cell cell = resolve(recipe, slot, selection.night, policy);
    cell.variant.rocm.apply(selection.rocm);
    cell.source_rules = source_rules;
    if (!cell.resolved["matrix"]["skip"].flag()) cells.push_back(std::move(cell));
  }
  if (cells.empty()) fail("{}: the selection leaves no cell to build", recipe.file);
  refuse_clashes(cells);
  return cells;
}

}  // namespace wheelsmith::recipe
