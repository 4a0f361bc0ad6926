#include "repair/renaming.hpp"

#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pep/requirement.hpp"

namespace wheelsmith::repair {
namespace {

/// A JSON string is a Python string too, whatever it holds.
std::string python_literal(const std::string& text) { return to_json_line(text); }

void rename_requirements(const NewNames& names, Plan& plan) {
  for (std::string& text : plan.requirements) {
    for (const pep::Requirement& requirement : pep::valid_requirements({text})) {
      const std::string name = new_name_of(requirement.name, names);
      if (name.empty() || pep::canonical_name(name) == requirement.name) continue;
      // Extras, versions and markers stay as they were written.
      const std::string_view written = trim(text);
      text =
          fmt("{}{}", name, written.substr(std::min(written.find_first_of(" \t[(<>=!~;@"), written.size())));
      plan.record("METADATA", fmt("require {} in place of {}", name, requirement.name),
                  "it is published under that name");
    }
  }
}

}  // namespace

std::string new_name_of(const std::string& project, const NewNames& names) {
  if (const auto own = names.find(project); own != names.end()) return own->second;
  const auto split = names.find(pep::WheelName::project_split_into(project));
  return split == names.end() ? "" : pep::WheelName::libraries_project_of(split->second);
}

void plan_names(const wheel::Facts& facts, const NewNames& names, Plan& plan) {
  rename_requirements(names, plan);
  const std::string old = facts.name->project();
  const std::string name = new_name_of(old, names);
  if (name.empty() || pep::canonical_name(name) == old) return;
  plan.name.distribution = pep::escaped_name(name);
  pep::Headers& metadata = plan.metadata.emplace(*facts.metadata);
  metadata.set("Name", {name});
  // The audit reads the old name from here.
  Strings provided = metadata.all("Provides-Dist");
  std::erase_if(provided,
                [&](const std::string& it) { return pep::canonical_name(it) == plan.name.project(); });
  if (dotted_numbers(metadata.first("Metadata-Version").value_or("")) >= dotted_numbers("1.2"))
    add_unique(provided, old);
  metadata.set("Provides-Dist", provided);
  plan.record("METADATA", "set the name to " + name, "it is published under that name");
}

std::string launcher_for(const std::string& project, const std::string& program) {
  return replace_all(replace_all(shipped("src/repair/launcher.py"), "\"PROJECT\"", python_literal(project)),
                     "\"PROGRAM\"", python_literal(program));
}

void plan_launchers(const sys::File& wheel, const wheel::Facts& facts, Plan& plan) {
  const auto lookup_of = [](const std::string& project) {
    return fmt("program = str(distribution({}).locate_file(", python_literal(project));
  };
  constexpr std::uint64_t largest_launcher = 4096;
  for (const wheel::Member& member : facts.members) {
    if (!matches("*.data/scripts/*", member.name) || member.size > largest_launcher) continue;
    const std::string text = wheel::open_entry(wheel, member)->bytes(0, member.size);
    const std::string edited =
        replace_all(text, lookup_of(facts.name->project()), lookup_of(plan.name.project()));
    if (edited == text) continue;
    plan.rewritten[member.name] = edited;
    plan.record(member.name, "set the project's name in it", "it finds its program by that name");
  }
}

}  // namespace wheelsmith::repair
