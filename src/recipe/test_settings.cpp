#include "recipe/test_settings.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"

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
  return {.name = table.at("name").text(),
          .command = table["run"].text(),
          .code = table["python"].text(),
          .script = table["script"].text(),
          .extension = table["extension"].text(),
          .include = table["include"].texts(),
          .libraries = table["libraries"].texts(),
          .flags = table["flags"].texts(),
          .fails_with = table["fails_with"].text(),
          .needs_gpu = table["needs_gpu"].flag() || table["mock_gpu"].flag(),
          .mock_gpu = table["mock_gpu"].flag()};
}

}  // namespace

TestSettings TestSettings::read(const Value& table) {
  TestSettings settings = {.imports = table["imports"].texts(),
                           .requirements = table["requires"].texts(),
                           .extras = table["extras"].texts(),
                           .environment_as_written = table["env"],
                           .oldest_glibc = table["oldest_glibc"].flag(true),
                           .driver_stub = table["driver_stub"].flag(),
                           .mock_gpu = table["mock_gpu"].flag(),
                           .smoke = mapped(table["smoke"].items(), read_smoke_check),
                           .suite = table["suite"].text(),
                           .packages = table["packages"].texts(),
                           .driver = table["driver"].text(),
                           .needs_gpu = table["needs_gpu"].texts(),
                           .gpu_markers = table["gpu_markers"].texts(),
                           .gpu_reasons = table["gpu_reasons"].texts(),
                           .no_gpu_reasons = table["no_gpu_reasons"].texts(),
                           .no_gpu_errors = table["no_gpu_errors"].texts(),
                           .require_gpu = table["require_gpu"].flag(),
                           .max_failures = table["max_failures"].integer(),
                           .reruns = table["reruns"].integer(),
                           .timeout_seconds = table["timeout"].integer(),
                           .test_timeout_seconds = table["test_timeout"].integer(),
                           .suite_as_written = table["suite"]};
  append(settings.skips, table["skips"].texts());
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
