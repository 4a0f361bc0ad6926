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
#include "repair/retagging.hpp"
#include "repair/sbom.hpp"
#include "repair/tagging.hpp"
#include "repair/verify_output.hpp"

namespace wheelsmith::repair {
namespace {

void plan_version(const Job& job, Plan& plan) {
  pep::Version version = pep::Version::parse(job.request.version).value_or(plan.name.version);
  version.local = plan.name.version.local;
  if (const auto& local = job.request.local_version)
    version.local = local->empty() ? Strings() : split(*local, '.');
  if (version.text() == plan.name.version.text()) return;
  plan.name.version = version;
  plan.name.version_text = version.text();
  plan.record("METADATA", "set the version to " + version.text(),
              version.local.empty() ? "PyPI refuses a local version" : "it names the variant");
}

/// Without a marker that holds wherever the wheel can be installed.
std::string text_for_this_wheel(const Job& job, pep::Requirement requirement) {
  if (!requirement.marker.empty() &&
      pep::evaluate_marker(requirement.marker, job.view.marker_values(job.facts)) == true)
    requirement.marker.clear();
  return requirement.text();
}

void plan_requirements(const Job& job, Plan& plan) {
  for (const std::string& text : job.request.requirements) {
    const auto is_the_same =
        [&, wanted = text_for_this_wheel(job, pep::Requirement::parse(text))](const pep::Requirement& other) {
          return text_for_this_wheel(job, other) == wanted;
        };
    if (std::ranges::any_of(pep::valid_requirements(plan.requirements), is_the_same)) continue;
    plan.requirements.push_back(text);
    plan.record("METADATA", "require " + text, "it is named as a requirement");
  }
}

void require_one_machine(const wheel::LinuxView& view) {
  for (const policy::LinuxTag& tag : view.claimed) {
    if (tag.machine != view.machine->name)
      fail<Rejected>("it is tagged {}, but {} is for {}", tag.text(), view.binaries.front().path,
                     view.machine->name);
  }
}

}  // namespace

Plan make_plan(Job& job, LibraryFiles& files) {
  if (job.request.retag) return plan_retag(job);
  Plan plan = {.name = *job.facts.name, .requirements = job.facts.metadata->all("Requires-Dist")};
  plan_version(job, plan);
  plan_requirements(job, plan);
  if (!job.view.machine) {
    if (plan.name.platforms != Strings{"any"})
      fail<Rejected>("it holds no Linux library or program, so there is nothing to repair");
    if (!job.request.allow_pure)
      fail<Rejected>(
          "it is pure Python, so there is nothing to repair; --allow-pure-python-wheel passes it through");
    plan_data_files(job, {}, plan);
    return plan;
  }
  require_one_machine(job.view);

  HostLibraries host(job, files);
  const Copies copies = job.request.fold_copies ? fold_copies(job, plan) : Copies();
  Closure closure = find_closure(job, copies, host);
  job.newer_copies = find_newer_copies(job, closure, host);
  for (const auto& [name, path] : job.newer_copies)
    plan.notes.push_back(fmt("the runtime needs a newer {} than hosts have, so {} is bundled", name, path));
  if (!job.newer_copies.empty()) closure = find_closure(job, copies, host);
  plan_dependencies(job, closure, plan);
  for (const elf::Link& link : closure.links) {
    if (link.to.elf) require_versions(link);
  }
  plan_bundling(job, closure, host, plan);
  plan_relinking(job, copies, closure, plan);
  plan_elf_fixups(job, plan);
  plan_data_files(job, closure, plan);
  plan_licenses(job, plan);
  plan_tags(job, plan);
  if (!plan.bundled.empty())
    plan.record(job.facts.dist_info_path(sbom_file), "write it", "it lists what is bundled");
  return plan;
}

}  // namespace wheelsmith::repair
