#include "pipeline/delivery.hpp"

#include <ranges>

#include "base/calendar.hpp"
#include "pep/name.hpp"
#include "pipeline/lockfile.hpp"
#include "pipeline/test_stage.hpp"
#include "recipe/condition.hpp"
#include "report/plan_report.hpp"
#include "store/record_mapping.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::pipeline {
namespace {

using Standing = store::Manifest::Standing;

/// Returns the name of the wheel that the file was derived from, or else its own.
pep::WheelName first_name_of(const EarlierFile& file) {
  const Strings ancestors = file.manifest.ancestors();
  return pep::WheelName::try_parse(ancestors.empty() ? "" : ancestors.back()).value_or(file.name);
}

bool is_of_version(const store::Manifest& manifest, const recipe::Cell& cell) {
  const auto planned = pep::Version::parse(manifest.cell.id == "sdist" ? cell.version : cell.full_version());
  const auto recorded = pep::Version::parse(manifest.cell.version);
  // A build whose version only the backend knows is taken to be of the same one, until it has a wheel.
  return !planned || !recorded ||
         (planned->without_local() == recorded->without_local() &&
          planned->nightly_date() == recorded->nightly_date());
}

bool is_of_project(const store::Manifest& manifest, const recipe::Cell& cell) {
  if (!cell.project.empty())
    return pep::canonical_name(manifest.cell.project) == pep::canonical_name(cell.project);
  // Only its backend knows this project's name, and other projects may share the folder.
  return manifest.cell.project.empty() &&
         without_nulls(manifest.recipe["source"]) ==
             without_nulls(store::without_credentials(cell.resolved["source"]));
}

std::vector<EarlierFile> built_files_in(const fs::path& folder) {
  std::vector<EarlierFile> files;
  for (const fs::path& path : sys::list_folder(folder)) {
    const auto name = pep::WheelName::try_parse_distribution(path.filename().native());
    try {
      if (name) files.push_back({.path = path, .name = *name, .manifest = store::read_manifest(path)});
    } catch (const Error&) {
      continue;  // The gate stops at a damaged manifest in any case.
    }
  }
  std::erase_if(files, [](const EarlierFile& file) {
    // A wheel that was given another version is a release of its own.
    return !file.manifest.is_built() ||
           first_name_of(file).version.without_local() != file.name.version.without_local();
  });
  return files;
}

/// Whether the cell compiled the wheel, perhaps while its variant had another name.
bool was_compiled_by(const EarlierFile& file, const recipe::Cell& cell) {
  const store::Manifest::Cell& maker = file.manifest.cell;
  if (maker.variant == cell.variant.name) return maker.id == cell.id;
  return maker.python == cell.python.text() && maker.machine == cell.variant.machine &&
         recipe::has_local_version(first_name_of(file), cell.variant.local_version,
                                   cell.nightly_local_version);
}

/// Returns the files of the cell's build, and the source distribution, that have the cell's version.
std::vector<EarlierFile> earlier_files(const recipe::Cell& cell, const Shared& shared) {
  const fs::path& folder = shared.request.output_folder;
  std::vector<EarlierFile> files;
  for (const EarlierFile& file : shared.earlier_files.get(folder, [&] { return built_files_in(folder); })) {
    const bool is_own = file.name.is_sdist() || was_compiled_by(file, cell) ||
                        (file.manifest.cell.build == cell.build_name() && file.name.serves(cell.python));
    if (is_own && is_of_project(file.manifest, cell) && is_of_version(file.manifest, cell) &&
        sys::is_file(file.path))
      files.emplace_back(file).manifest = store::read_manifest(file.path);
  }
  return files;
}

bool has_other_settings(const EarlierFile& file, const recipe::Cell& cell) {
  if (was_compiled_by(file, cell)) return !file.manifest.has_recipe(cell.resolved);
  // The wheel is shared with a cell whose other settings may differ.
  const auto context = recipe::ConditionContext::of(cell);
  const recipe::StepRules& steps = file.manifest.made_from.steps;
  return !steps.empty() && recipe::steps_for(context, steps) != recipe::steps_for(context, cell.step_rules);
}

/// Whether the wheel is among the outputs, or was made from one of them by hand.
bool is_given_again(const store::Manifest& manifest, const std::vector<OutputFile>& outputs) {
  std::string sha256 = manifest.wheel.sha256;
  for (auto step = manifest.parent; step && !step->in_build; step = step->parent) sha256 = step->sha256;
  return find_by(outputs, &OutputFile::sha256, sha256) != nullptr;
}

void set_standing(const EarlierFile& file, Standing standing) {
  // That it was replaced is the surer knowledge.
  if (file.manifest.standing == standing ||
      (file.manifest.standing == Standing::Replaced && standing == Standing::Rebuilding))
    return;
  store::update_manifest(file.path, [&](store::Manifest& current) {
    if (current.wheel == file.manifest.wheel) current.standing = standing;
  });
}

store::Manifest manifest_of(const OutputFile& file, store::Manifest manifest, const recipe::Cell& cell,
                            const Shared& shared) {
  const toolchain::Provisioner& provisioner = shared.provisioner;
  manifest.wheel = {.file = file.file.filename(), .sha256 = file.sha256};
  manifest.cell = from_value<store::Manifest::Cell>(report::cell_json(cell));
  manifest.channel = file.output_of(cell, provisioner.policy().gpus).variant.channel;
  for (const recipe::Cell& peer : *cell.peers) {
    if (!peer.is_optional) add_unique(manifest.recipe_pythons, peer.python.text());
  }
  if (file.kind != recipe::Output::Kind::Libraries)
    manifest.must_pass =
        environments_for(pep::WheelName::parse(manifest.wheel.file), cell, provisioner.fetcher().cache);
  manifest.user_indexes = cell.user_indexes();
  manifest.recipe_id = shared.recipe_id;
  manifest.recipe = cell.resolved;
  manifest.lock =
      Lock::of_build(cell, manifest.made_from, shared.request.timestamp.value_or(start_of_1980), provisioner)
          .document();
  manifest.parent = file.parent;
  std::erase_if(manifest.test_runs, [&](const store::TestRun& run) { return run.sha256 != file.sha256; });
  return manifest;
}

}  // namespace

void describe_sources(store::Provenance& made_from, const recipe::Cell& cell,
                      const compile::Sources& sources) {
  const auto known = from_value<store::Provenance>(sources.identity());
  made_from.sources = known.sources;
  made_from.patches = known.patches;
  for (size_t i = 0; i < made_from.sources.size(); ++i) {
    const compile::Snapshots::Folder* snapshot = sources.snapshot_of(i);
    if (!snapshot) continue;
    made_from.sources[i].commit = snapshot->head.commit;
    made_from.sources[i].edits = snapshot->head.edits;
    made_from.sources[i].uncommitted = snapshot->fingerprints.of_uncommitted;
  }
  made_from.source_rules = cell.source_rules;
  made_from.steps = cell.step_rules;
}

void outdate_other_states(const recipe::Cell& cell, const compile::Sources& sources, const Shared& shared,
                          bool only_sdist) {
  store::Provenance now;
  describe_sources(now, cell, sources);
  for (const EarlierFile& file : earlier_files(cell, shared)) {
    const bool has_other_sources = !now.difference_from(file.manifest.made_from).empty();
    if (file.name.is_sdist()) {
      // Building wheels never delivers it again, so only this can clear its mark.
      set_standing(file, has_other_sources ? Standing::Rebuilding : Standing::Current);
    } else if (!only_sdist && (has_other_sources || has_other_settings(file, cell))) {
      set_standing(file, Standing::Rebuilding);
    }
  }
}

void outdate_other_compiles(const recipe::Cell& cell, const std::string& compile_inputs,
                            const Shared& shared) {
  for (const EarlierFile& file : earlier_files(cell, shared)) {
    if (was_compiled_by(file, cell) && file.manifest.build_inputs != compile_inputs)
      set_standing(file, Standing::Rebuilding);
  }
}

void outdate_all_but(const std::vector<OutputFile>& outputs, const recipe::Cell& cell, const Shared& shared) {
  const pep::Version version = pep::WheelName::parse(outputs.front().file.filename().native()).version;
  for (const EarlierFile& file : earlier_files(cell, shared)) {
    if (file.name.version.without_local() != version.without_local()) {
      if (file.manifest.standing == Standing::Rebuilding) set_standing(file, Standing::Current);
    } else if (!file.name.is_sdist()) {
      set_standing(file, is_given_again(file.manifest, outputs) ? Standing::Current : Standing::Replaced);
    }
  }
}

Strings earlier_files_of(const recipe::Cell& cell, const Shared& shared) {
  Strings warnings;
  for (const EarlierFile& file : earlier_files(cell, shared)) {
    if (file.name.is_sdist()) continue;
    warnings.push_back(
        fmt("{} is from an earlier run{}", file.path,
            file.manifest.standing == Standing::Current ? "" : ", and `publish` now refuses it"));
  }
  return warnings;
}

fs::path delivered_copy(const OutputFile& output, const Shared& shared) {
  const fs::path copy = shared.request.output_folder / output.file.filename();
  const bool is_same = sys::is_file(copy) && fs::file_size(copy) == fs::file_size(output.file) &&
                       sys::sha256_of_file(copy) == output.sha256;
  return is_same ? copy : fs::path();
}

fs::path deliver_file(const fs::path& file, const store::Manifest& manifest, const Shared& shared) {
  const fs::path destination = shared.request.output_folder / file.filename();
  std::optional<sys::File> copy;
  if (delivered_copy({.file = file, .sha256 = manifest.wheel.sha256}, shared).empty()) {
    sys::make_folder(shared.request.output_folder);
    copy = sys::File::scratch(shared.request.output_folder);
    sys::File::open(file).stream([&](std::string_view block) { copy->append(block); });
  }
  store::update_manifest(
      destination, [&](store::Manifest& old) { old.replace_with(manifest); }, copy ? &*copy : nullptr);
  return destination;
}

Strings deliver(const BuiltWheel& wheel, const recipe::Cell& cell, const Shared& shared) {
  Strings warnings;
  // The cell's own wheel goes last, so that whoever finds it finds the others too.
  for (const OutputFile& output : wheel.outputs | std::views::reverse) {
    const fs::path file = deliver_file(output.file, manifest_of(output, wheel.record, cell, shared), shared);
    for (const store::TestRun& run : store::read_manifest(file).open_failures(output.sha256))
      warnings.push_back(
          fmt("`publish` will refuse {}, since an earlier failure is unresolved: {}. If that no longer "
              "matters, use `wheelsmith test --dismiss REASON`",
              file.filename(), run.failure_text()));
  }
  return warnings;
}

}  // namespace wheelsmith::pipeline
