#include "recipe/test_settings.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "recipe/reading.hpp"

namespace wheelsmith::recipe {
namespace {

SmokeCheck read_smoke_check(const Value& table) {
  const auto given = [&](const Strings& names) {
    return std::ranges::count_if(names, [&](const std::string& key) { return !table[key].text().empty(); });
  };
  const auto actions = given({"run", "python", "script"});
  if (actions > 1 || actions + given({"extension"}) == 0)
    table.refuse("give one of run, python and script, or an extension");
  for (const char* key : {"include", "libraries", "flags"}) {
    if (!table[key].is_null() && table["extension"].is_null())
      table[key].refuse(fmt("'{}' applies only to an extension", key));
  }
  if (!table["fails_with"].is_null() && given({"fails_with"}) == 0)
    table["fails_with"].refuse("give the message that it must fail with");
  if (!table["fails_with"].is_null() && table["mock_gpu"].flag())
    table["mock_gpu"].refuse("a check on the mock GPU must launch a kernel, so it cannot have 'fails_with'");
  SmokeCheck check = read_fields(table, SmokeCheck{.name = table.at("name").text(),
                                                   .command = table["run"].text(),
                                                   .code = table["python"].text()});
  check.needs_gpu = check.needs_gpu || check.mock_gpu;
  return check;
}

}  // namespace

TestSettings TestSettings::read(const Value& table) {
  TestSettings settings =
      read_fields(table, TestSettings{.requirements = table["requires"].texts(),
                                      .environment_as_written = table["env"],
                                      .smoke = mapped(table["smoke"].items(), read_smoke_check),
                                      .timeout_seconds = table["timeout"].integer(),
                                      .test_timeout_seconds = table["test_timeout"].integer(),
                                      .suite_as_written = table["suite"]});
  if (!table["imports"].is_null()) settings.imports = table["imports"].texts();
  for (const auto& [name, value] : table["env"].fields()) settings.environment[name] = value.text();
  if (!settings.packages.empty() && (!settings.suite.empty() || !settings.driver.empty()))
    table["packages"].refuse("'packages' stands in place of a suite or a driver");
  return settings;
}

std::string TestSettings::suite_name() const {
  if (!suite.empty()) return suite.lexically_normal();
  if (!packages.empty()) return "--pyargs " + join(packages, ",");
  return driver.empty() ? "" : "of the recipe's driver";
}

Paths TestSettings::files() const {
  Paths all = skips;
  for (const SmokeCheck& check : smoke) append(all, Paths{check.script, check.extension});
  std::erase(all, "");
  return all;
}

}  // namespace wheelsmith::recipe
