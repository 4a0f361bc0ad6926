// cibuildwheel's overrides replace where a recipe's add, so they cannot be translated one by one. Instead the
// settings of each build are worked out, and then whatever differs between builds becomes an override.

#include "importers/cibuildwheel.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "importers/shell_words.hpp"
#include "pep/specifier.hpp"
#include "policy/pythons.hpp"
#include "recipe/cell.hpp"

namespace wheelsmith::importers {
namespace {

struct Build {
  pep::Python python;
  std::string machine;
  bool is_skipped = false;
  Value settings;  ///< Flat, with keys such as "build.steps".

  std::string identifier() const { return fmt("{}-manylinux_{}", python.abi_tag(), machine); }
};

Strings patterns_in(const Value& selector) {
  Strings patterns;
  for (const std::string& word : words(join(selector.texts(), " "))) append(patterns, expand_braces(word));
  return patterns;
}

/// Beyond the usual Pythons, a project gets only those that it asks for.
bool is_wanted(pep::Python python, const Value& table, const std::vector<pep::Python>& defaults) {
  const auto is_named_by = [&](const std::string& glob) {
    return std::ranges::any_of(patterns_in(table["build"]),
                               [&](const std::string& pattern) { return matches(glob, pattern); });
  };
  if (!contains(defaults, pep::Python{.minor = python.minor}) && !is_named_by(python.interpreter_tag() + "*"))
    return false;
  return !python.free_threaded || is_named_by("cp*t-*") || table["free-threaded-support"].flag() ||
         contains(patterns_in(table["enable"]), "cpython-freethreading");
}

Value combined(const Value& first, const Value& second) {
  if (first.kind() != Value::Kind::Table && second.kind() != Value::Kind::Table) {
    Strings items = first.texts();
    append(items, second.texts());
    return items;
  }
  Value table = first.kind() == Value::Kind::Table ? first : Value::table({});
  for (const auto& [key, value] : second.fields())
    table.set(key, value.kind() == Value::Kind::List ? combined(table[key], value) : value);
  return table;
}

/// The options of one build: the general ones, then those for Linux, then each override that selects it.
Value options_for(const Build& build, const Value& table, CibuildwheelOptions& reader) {
  Value::List layers = {table, table["linux"]};
  for (const Value& override : table["overrides"].items()) {
    if (matches_any(patterns_in(override.at("select")), build.identifier())) layers.push_back(override);
  }
  Value options = Value::table({});
  for (const Value& layer : layers) {
    for (const auto& [name, written] : layer.fields()) {
      if (matches_any({"build", "skip", "test-skip", "enable", "free-threaded-support", "overrides", "select",
                       "inherit", "linux", "macos", "windows", "ios", "android", "pyodide"},
                      name))
        continue;
      const Value value = reader.normal_form(name, written);
      const std::string rule = layer["inherit"][name].text();
      const Value earlier = options[name];
      options.set(name, value);
      if (rule == "append") options.set(name, combined(earlier, value));
      if (rule == "prepend") options.set(name, combined(value, earlier));
    }
  }
  const Value& test_skip =
      table["linux"]["test-skip"].is_null() ? table["test-skip"] : table["linux"]["test-skip"];
  if (matches_any(patterns_in(test_skip), build.identifier())) {
    for (const Field& option : Value::Table(options.fields())) {
      if (option.key.contains("test")) options.erase(option.key);
    }
  }
  return options;
}

/// The names of variables and of config settings may have dots of their own.
void set_nested(Value& document, std::string_view key, const Value& value) {
  const auto [name, rest] = split_once(key, ".");
  if (rest.empty()) {
    document.set(name, value);
    return;
  }
  Value table = document[name].is_null() ? Value::table({}) : document[name];
  name == "env" || name == "config_settings" ? table.set(rest, value) : set_nested(table, rest, value);
  document.set(name, table);
}

/// The `when` tables that together hold for just the chosen builds.
Value::List conditions_for(const std::vector<Build>& builds,
                           const std::function<bool(const Build&)>& is_chosen) {
  const auto pythons_on = [&](const std::string& machine, bool chosen) {
    Strings pythons;
    for (const Build& build : builds) {
      if (build.machine == machine && (!chosen || is_chosen(build)))
        pythons.push_back(build.python.abi_tag());
    }
    return pythons;
  };
  const Strings machines = recipe::machines();
  const Strings first = pythons_on(machines.front(), true);
  if (std::ranges::all_of(machines,
                          [&](const std::string& machine) { return pythons_on(machine, true) == first; }))
    return first.empty() ? Value::List() : Value::List{Value::table({{"python", first}})};
  Value::List conditions;
  for (const std::string& machine : machines) {
    const Strings pythons = pythons_on(machine, true);
    if (pythons.empty()) continue;
    Value& when = conditions.emplace_back(Value::table({{"machine", machine}}));
    if (pythons != pythons_on(machine, false)) when.set("python", pythons);
  }
  return conditions;
}

void add_override(Value::List& overrides, const Value& when, const std::string& key, const Value& value) {
  Value* same = find_by(overrides, [](const Value& it) { return to_json(it["when"]); }, to_json(when));
  set_nested(same ? *same : overrides.emplace_back(Value::table({{"when", when}})), key, value);
}

void add_settings(std::vector<Build> builds, Value& recipe) {
  Value::List overrides;
  for (const Value& when : conditions_for(builds, &Build::is_skipped))
    add_override(overrides, when, "matrix.skip", true);
  std::erase_if(builds, [](const Build& build) { return build.is_skipped; });
  Strings done;
  for (const Build& build : builds) {
    for (const auto& [key, value] : build.settings.fields()) {
      const std::string text = to_json(value);
      if (contains(done, key + text)) continue;
      done.push_back(key + text);
      const auto agrees = [&](const Build& other) { return to_json(other.settings[key]) == text; };
      if (std::ranges::all_of(builds, agrees)) {
        set_nested(recipe, key, value);
        continue;
      }
      for (const Value& when : conditions_for(builds, agrees)) add_override(overrides, when, key, value);
    }
  }
  if (!overrides.empty()) recipe.set("override", overrides);
}

void list_other_platforms(const Value& table, const std::vector<Build>& builds, Strings& left_out) {
  for (const char* platform : {"macos", "windows", "ios", "android", "pyodide"}) {
    if (!table[platform].is_null())
      left_out.push_back(fmt("[tool.cibuildwheel.{}]: wheelsmith builds for Linux", platform));
  }
  for (const Value& override : table["overrides"].items()) {
    const Strings patterns = patterns_in(override.at("select"));
    if (std::ranges::none_of(builds,
                             [&](const Build& build) { return matches_any(patterns, build.identifier()); }))
      left_out.push_back(
          fmt("the override for {}: it selects none of these builds", join(override["select"].texts(), " ")));
  }
  left_out.emplace_back("any builds for musl, PyPy, other machines, or Pythons that are not in the matrix");
}

}  // namespace

CarriedOver import_cibuildwheel(const CibuildwheelProject& about, const policy::Config& config) {
  const Value& pyproject = about.project.pyproject;
  const Value& table = pyproject["tool"]["cibuildwheel"];
  CarriedOver result = {.recipe = Value::table({})};
  if (table.is_null()) return result;
  Value selection = table;
  for (const auto& [name, value] : table["linux"].fields()) selection.set(name, value);
  const auto allowed =
      pep::Specifiers::parse(pyproject["project"]["requires-python"].text()).value_or(pep::Specifiers());
  // A project with one wheel for all Pythons builds it on its oldest, which may be older than any known here.
  if (const Strings asked = patterns_in(selection["build"]);
      !asked.empty() &&
      std::ranges::all_of(asked, [](const std::string& pattern) { return matches("cp3[6-9]-*", pattern); })) {
    result.left_out.push_back(fmt("build = {}: wheelsmith knows no Python that old", join(asked, " ")));
    selection.erase("build");
  }
  const Strings built = selection["build"].is_null() ? Strings{"*"} : patterns_in(selection["build"]);

  const auto defaults = pep::parse_pythons(config.toml("defaults.toml")["matrix"]["python"].texts());
  CibuildwheelOptions reader(about, result.left_out);
  std::vector<Build> builds;
  std::vector<pep::Python> chosen;
  std::vector<pep::Python> usual;
  for (const pep::Python python : policy::known_pythons(config)) {
    if (!allowed.allows_any_of(3, python.minor)) continue;
    if (contains(defaults, python)) usual.push_back(python);
    if (!is_wanted(python, selection, defaults)) continue;
    std::vector<Build> own;
    for (const std::string& machine : recipe::machines()) {
      Build& build = own.emplace_back(Build{.python = python, .machine = machine});
      build.is_skipped = !matches_any(built, build.identifier()) ||
                         matches_any(patterns_in(selection["skip"]), build.identifier());
      if (!build.is_skipped) build.settings = reader.settings_for(options_for(build, table, reader), machine);
    }
    if (std::ranges::all_of(own, &Build::is_skipped)) continue;
    chosen.push_back(python);
    append(builds, own);
  }
  if (builds.empty())
    table.refuse("[tool.cibuildwheel] selects no manylinux build of a Python that wheelsmith knows");
  if (chosen != usual) set_nested(result.recipe, "matrix.python", mapped(chosen, &pep::Python::text));
  add_settings(builds, result.recipe);
  list_other_platforms(table, builds, result.left_out);
  return result;
}

}  // namespace wheelsmith::importers
