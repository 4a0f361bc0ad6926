#include "recipe/step_rules.hpp"

#include <ranges>

#include "base/glob.hpp"
#include "base/json.hpp"
#include "recipe/condition.hpp"
#include "recipe/recipe.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::recipe {
namespace {

Value::List steps_and_variables(const Value& table) {
  return {table["build"]["steps"], table["env"], table["build"]["config_settings"]};
}

}  // namespace

bool StepRule::applies_to(const ConditionContext& cell) const {
  return holds(parse_json(when, "a manifest's condition"), cell);
}

StepRules step_rules_of(const Recipe& recipe) {
  const Value common = recipe.unconditional();
  Value::List overrides;
  for (const Value& layer : recipe.layers) append(overrides, layer["override"].items());
  std::string all_steps = to_json(Value::List{steps_and_variables(common), common["vars"]});
  for (const Value& override : overrides) all_steps += to_json(steps_and_variables(override));

  StepRules rules = {
      {.when = "{}", .fingerprint = fingerprint_as_written(steps_and_variables(common), common["vars"])}};
  for (const Value& override : overrides) {
    Value::List settings = steps_and_variables(override);
    // An override may only set a variable that the steps of another part name.
    for (const auto& [name, value] : override["vars"].fields()) {
      if (all_steps.contains(name)) settings.emplace_back(Value::List{name, value});
    }
    for (const std::string& key : override["replace"].texts()) {
      if (matches_any({"env", "env.*", "build", "build.steps", "build.config_settings*"}, key))
        settings.emplace_back(key);
    }
    if (!std::ranges::all_of(settings, &Value::is_null))
      rules.push_back({.when = to_json_line(override.at("when")),
                       .fingerprint = fingerprint_as_written(settings, common["vars"])});
  }
  return rules;
}

Strings steps_for(const ConditionContext& cell, const StepRules& rules) {
  Strings fingerprints;
  for (const StepRule& rule : rules) {
    if (rule.applies_to(cell)) fingerprints.push_back(rule.fingerprint);
  }
  return fingerprints;
}

std::string fingerprint_as_written(const Value& settings, const Value& vars) {
  std::string text = to_json(settings);
  // A variable can name only those before it.
  for (const auto& [name, value] : vars.fields() | std::views::reverse) {
    if (text.contains(name)) text += to_json(value);
  }
  return sys::fingerprint({text});
}

}  // namespace wheelsmith::recipe
