#include "recipe/repair_settings.hpp"

#include "base/format.hpp"
#include "base/wording.hpp"
#include "recipe/reading.hpp"

namespace wheelsmith::recipe {
namespace {

RuntimeMode read_mode(const Value& value) {
  const Strings modes = {"bundled", "dependency", "host"};
  const auto found = std::ranges::find(modes, value.text());
  if (found == modes.end())
    value.refuse(fmt("a runtime cannot be '{}'; {}", value.text(), suggest(value.text(), modes)));
  return static_cast<RuntimeMode>(found - modes.begin());
}

ExtraData read_data(const Value& table) {
  return {.from = table.at("from").text(),
          .into = table.at("into").text(),
          .by_target = table["by_target"].flag()};
}

}  // namespace

RepairSettings RepairSettings::read(const Value& table, const policy::Vendors& vendors) {
  auto settings = read_fields<RepairSettings>(table);
  settings.requirements = table["requires"].texts();
  settings.data = mapped(table["data"].items(), read_data);
  settings.choose_runtimes(table["runtimes"], vendors);
  return settings;
}

void RepairSettings::choose_runtimes(const Value& table, const policy::Vendors& vendors) {
  Strings names;
  for (const policy::Runtime& runtime : vendors.runtimes()) {
    if (runtime.libraries.empty()) continue;
    add_unique(names, runtime.vendor);
    add_unique(names, runtime.name);
    if (!table[runtime.vendor].is_null()) runtimes.erase(runtime.name);
  }
  for (const auto& [name, mode] : table.fields()) {
    if (!contains(names, name)) mode.refuse(fmt("there is no runtime '{}'; {}", name, suggest(name, names)));
    runtimes[name] = read_mode(mode);
    const policy::Runtime* runtime = find_by(vendors.runtimes(), &policy::Runtime::name, name);
    if (runtime && runtime->wheels.empty() && runtimes[name] == RuntimeMode::Dependency)
      mode.refuse(fmt("no wheel is known to provide {}, so it cannot be a dependency", name));
  }
  brought_along.clear();
  for (const policy::Runtime& runtime : vendors.runtimes()) {
    if (mode_of(&runtime) == RuntimeMode::Dependency) append(brought_along, runtime.brings);
  }
}

void RepairSettings::start_paths_from(const fs::path& tree) {
  for (std::string& path : library_paths) path = tree / path;
  for (ExtraData& each : data) each.from = tree / each.from;
}

std::optional<RuntimeMode> RepairSettings::mode_of(const policy::Runtime* runtime) const {
  if (!runtime) return std::nullopt;
  if (runtimes.contains(runtime->name)) return runtimes.at(runtime->name);
  if (contains(brought_along, runtime->name)) return RuntimeMode::Dependency;
  const auto choice = runtimes.find(runtime->vendor);
  if (choice == runtimes.end() || (choice->second == RuntimeMode::Dependency && runtime->wheels.empty()))
    return std::nullopt;
  return choice->second;
}

Strings RepairSettings::left_to_users(const policy::Vendors& vendors) const {
  Strings globs = exclude;
  for (const policy::Runtime& runtime : vendors.runtimes()) {
    if (mode_of(&runtime) == RuntimeMode::Host) append(globs, runtime.libraries);
  }
  return globs;
}

}  // namespace wheelsmith::recipe
