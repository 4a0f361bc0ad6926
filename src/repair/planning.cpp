#include "repair/planning.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "repair/bundling.hpp"
#include "repair/data_files.hpp"
#include "repair/dependencies.hpp"
#include "repair/elf_fixups.hpp"
#include "repair/licenses.hpp"
#include "repair/newer_copies.hpp"
#include "repair/relinking.hpp"
#include "repair/renaming.hpp"
#include "repair/sbom.hpp"
#include "repair/symbols.hpp"
#include "repair/tagging.hpp"
#include "repair/unique_symbols.hpp"

namespace wheelsmith::repair {
namespace {

void plan_version(const RepairContext& context, Plan& plan) {
  pep::Version version = pep::Version::parse(context.request.version).value_or(plan.name.version);
  version.local = plan.name.version.local;
  if (const auto& local = context.request.local_version)
    version.local = local->empty() ? Strings() : split(*local, '.');
  if (version.text() == plan.name.version.text()) return;
  plan.name.version = version;
  plan.name.version_text = version.text();
  plan.record("METADATA", "set the version to " + version.text(),
              version.local.empty() ? "PyPI refuses a local version" : "it names the variant");
}

/// Without a marker that holds wherever the wheel can be installed.
std::string text_for_this_wheel(const RepairContext& context, pep::Requirement requirement) {
  if (!requirement.marker.empty() &&
      pep::evaluate_marker(requirement.marker, context.view.marker_values(context.facts)) == true)
    requirement.marker.clear();
  return requirement.text();
}

void plan_requirements(const RepairContext& context, Plan& plan) {
  for (const std::string& text : context.request.requirements) {
    const auto is_the_same = [&, wanted = text_for_this_wheel(context, pep::Requirement::parse(text))](
                                 const pep::Requirement& other) {
      return text_for_this_wheel(context, other) == wanted;
    };
    if (std::ranges::any_of(pep::valid_requirements(plan.requirements), is_the_same)) continue;
    plan.requirements.push_back(text);
    plan.record("METADATA", "require " + text, "it is named as a requirement");
  }
}

void plan_requires_python(const RepairContext& context, Plan& plan) {
  if (context.request.requires_python.empty() ||
      !context.facts.metadata->first("Requires-Python").value_or("").empty())
    return;
  plan.requires_python = context.request.requires_python;
  plan.record("METADATA", "require Python " + plan.requires_python,
              "the project does not say which it needs");
  plan.notes.push_back(fmt("it had no Requires-Python, and gets {} from the matrix", plan.requires_python));
}

void require_one_machine(const wheel::LinuxView& view) {
  for (const policy::LinuxTag& tag : view.claimed) {
    if (tag.machine != view.machine->name)
      fail<Rejected>("it is tagged {}, but {} is for {}", tag.text(), view.binaries.front().path,
                     view.machine->name);
  }
}

}  // namespace

Plan make_plan(RepairContext& context, LibraryFiles& files) {
  Plan plan = {.name = *context.facts.name,
               .requirements = context.facts.metadata->all("Requires-Dist"),
               .keeps_tags_in_wheel_file = context.request.keep_tags};
  plan_version(context, plan);
  plan_requirements(context, plan);
  plan_names(context.facts, context.request.names, plan);
  plan_requires_python(context, plan);
  if (!context.view.machine) {
    if (plan.name.platforms != Strings{"any"})
      fail<Rejected>("it holds no Linux library or program, so there is nothing to repair");
    if (!context.request.allow_pure)
      fail<Rejected>(
          "it is pure Python, so there is nothing to repair; --allow-pure-python-wheel passes it through");
    plan_data_files(context, {}, plan);
    return plan;
  }
  require_one_machine(context.view);

  HostLibraries host(context, files);
  const Copies copies = context.request.fold_copies ? fold_copies(context, plan) : Copies();
  Closure closure = find_closure(context, copies, host);
  context.newer_copies = find_newer_copies(context, closure, host);
  for (const auto& [name, path] : context.newer_copies)
    plan.notes.push_back(fmt("the runtime needs a newer {} than hosts have, so {} is bundled", name, path));
  if (!context.newer_copies.empty()) closure = find_closure(context, copies, host);
  plan_dependencies(context, host, closure, plan);
  check_symbols(context, closure, plan);
  plan_bundling(context, closure, host, plan);
  plan_relinking(context, copies, closure, plan);
  plan_elf_fixups(context, plan);
  plan_unique_symbols(context, closure, plan);
  std::erase_if(plan.edits, [](const auto& entry) { return entry.second.empty(); });
  plan_data_files(context, closure, plan);
  plan_licenses(context, plan);
  plan_tags(context, plan);
  if (!plan.bundled.empty())
    plan.record(context.facts.dist_info_path(sbom_file), "write it", "it lists what is bundled");
  return plan;
}

}  // namespace wheelsmith::repair
