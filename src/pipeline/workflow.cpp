#include "pipeline/workflow.hpp"

#include "base/about.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/origin.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "pipeline/workflow_jobs.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::pipeline {
namespace {

/// Keeps the lines between "#if NAME" and "#end" only where the name is among the facts.
std::string with_sections_chosen(std::string_view text, const Strings& facts) {
  std::string result;
  bool is_kept = true;
  for (const std::string& line : split(text, '\n')) {
    if (line.starts_with("#if ") || line == "#end") {
      is_kept = line == "#end" || contains(facts, line.substr(4));
    } else if (is_kept) {
      result += line + "\n";
    }
  }
  return std::string(trim(result)) + "\n";
}

Paths local_inputs_of(const recipe::Cell& cell) {
  Paths paths = cell.indexes.folders();
  append(paths, mapped(cell.sources, &recipe::Source::path));
  append(paths, mapped(cell.dependencies, &recipe::Dependency::prefix));
  if (!recipe::is_address(cell.variant.rocm.index)) paths.emplace_back(cell.variant.rocm.index);
  std::erase(paths, fs::path());
  return paths;
}

Strings obstacles_on_runners(const std::vector<recipe::Cell>& cells, bool is_shipped) {
  Strings warnings;
  for (const recipe::Cell& cell : cells) {
    if (cell.variant.family == gpu::Family::Rocm &&
        cell.variant.rocm.source != recipe::RocmSettings::Source::Sdk)
      add_unique(warnings,
                 fmt("the variant {} cannot be built there: GitHub's runners have no ROCm, and the stand-in "
                     "needs Debian and is not published. Set rocm.index to AMD's pip index",
                     cell.variant.name));
    for (const fs::path& path : is_shipped ? Paths() : local_inputs_of(cell)) {
      if (!sys::is_inside(path, "."))
        add_unique(
            warnings,
            fmt("the recipe needs {}, which is outside the repository, so runners may not have it", path));
    }
  }
  if (const size_t jobs = job_groups(cells).size(); jobs > most_jobs_in_a_matrix)
    warnings.push_back(fmt("the recipe needs {} jobs, and GitHub runs at most {} in a matrix; split it", jobs,
                           most_jobs_in_a_matrix));
  return warnings;
}

}  // namespace

Workflow Workflow::of(Kind kind, const std::string& recipe, const std::vector<recipe::Cell>& cells) {
  if (recipe.contains("${{")) fail("{}: GitHub would take this name for an expression", recipe);
  Workflow workflow = {.warnings = obstacles_on_runners(cells, !fs::exists(recipe))};
  Strings facts = {kind == Kind::Nightly ? "nightly" : "release"};
  Strings runners;
  Strings cpus = {"X64"};
  for (const recipe::Cell& cell : cells) {
    if (cell.variant.family != gpu::Family::Cpu)
      add_unique(runners, fmt(R"("{}": "LABEL")", cell.variant.arch()));
    if (cell.variant.machine == "aarch64") add_unique(cpus, "ARM64");
    if (cell.outputs.sdist && kind == Kind::Release) add_unique(facts, "sdist");
    if (cell.publish.require_attestations) add_unique(facts, "signed");
  }
  const bool has_name = !cells.front().project.empty();
  if (has_name && (kind == Kind::Nightly || !cells.front().version.empty())) {
    append(facts, Strings{"incremental", "scheduled"});
  } else if (kind == Kind::Nightly) {
    facts.emplace_back("scheduled");
  } else {
    workflow.warnings.emplace_back(
        "it will not add missing wheels by itself, since only the build backend knows the project's name or "
        "version; set project.name and project.version_file, and write it again");
  }
  const ToolOrigin origin = tool_origin();
  if (origin.repository.empty())
    workflow.warnings.emplace_back(
        "this wheelsmith was not compiled from a clone of a repository on GitHub, so the workflow takes it "
        "from the repository 'wheelsmith' of your own account; push it there, or edit WHEELSMITH_REPOSITORY");
  // A JSON string is a YAML string too. The recipe comes last, so that its name stays as it is.
  const std::vector<std::pair<std::string, std::string>> values = {
      {"@REPOSITORY@", origin.repository.empty() ? "format('{0}/wheelsmith', github.repository_owner)"
                                                 : fmt("'{}'", origin.repository)},
      {"@REF@", origin.commit.empty() ? fmt("v{}", tool_version()) : origin.commit},
      {"@CPUS@", join(cpus, ", ")},
      {"@GPU_RUNNERS@", join(runners, ", ")},
      {"@RECIPE@", std::string(trim(to_json(recipe)))}};
  workflow.text = with_sections_chosen(shipped("src/pipeline/workflow.yml.in"), facts);
  for (const auto& [name, value] : values) workflow.text = replace_all(workflow.text, name, value);
  return workflow;
}

}  // namespace wheelsmith::pipeline
