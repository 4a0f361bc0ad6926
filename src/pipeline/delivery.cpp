#include "pipeline/delivery.hpp"

#include <ranges>

#include "base/text.hpp"
#include "pep/name.hpp"
#include "pipeline/test_stage.hpp"
#include "report/plan_report.hpp"
#include "store/wheel_ledger.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::pipeline {
namespace {

/// All cells of a recipe share it, since several may test one wheel.
store::WheelLedger ledger_for(const std::string& sha256, const recipe::Cell& cell, const Shared& shared) {
  return store::WheelLedger(work_folder(cell, shared).parent_path() / ".wheels" / (sha256 + ".json"));
}

bool is_of_cell(const fs::path& wheel, const store::Manifest& manifest, const FailedBuild& failed,
                const Shared& shared) {
  const recipe::Cell& cell = *failed.cell;
  const store::Manifest::Cell maker = manifest.compiled_as();
  if (manifest.is_retagged() || maker.variant != cell.variant.name) return false;
  const bool is_for_another_release = std::ranges::any_of(cell.against, [&](const recipe::Against& against) {
    return !against.is_stable() && maker.against[against.package].text() != against.version;
  });
  if (is_for_another_release) return false;
  if (maker.id != cell.id && maker.id != failed.made_by && !contains(manifest.pythons(), cell.python.text()))
    return false;
  if (!cell.project.empty()) return pep::canonical_name(maker.project) == pep::canonical_name(cell.project);
  // Only its backend knows this project's name, and other projects may share the folder.
  return is_hexadecimal(manifest.wheel.sha256) &&
         ledger_for(manifest.wheel.sha256, cell, shared).has_copy(wheel);
}

bool is_outdated(const store::Manifest& manifest, const FailedBuild& failed) {
  const auto name = pep::WheelName::try_parse(manifest.wheel.file);
  const auto planned = pep::Version::parse(failed.cell->full_version());
  if (planned && pep::Version::parse(manifest.compiled_as().version).value_or(*planned) != *planned)
    return false;
  if (!planned && name && failed.version && name->version.without_local() != failed.version->without_local())
    return false;
  // These very bytes failed a test, which their manifest says by itself.
  if (failed.tested_sha256 == manifest.wheel.sha256) return false;
  const bool is_wheel_at_fault = failed.result->status == CellResult::Status::Failed && failed.version;
  if (is_wheel_at_fault || !failed.sources.difference_from(manifest.sources()).empty()) return true;
  if (!failed.compile_inputs.empty() && failed.compile_inputs != manifest.build_inputs()) return true;
  return manifest.compiled_as().id == failed.cell->id && !manifest.has_recipe(failed.cell->resolved);
}

Strings deliver_file(const OutputFile& wheel, const store::Manifest::BuildRecord& record,
                     std::vector<store::TestRun> passes, const recipe::Cell& cell, const Shared& shared) {
  std::erase_if(passes, [&](const store::TestRun& run) { return run.sha256 != wheel.sha256; });
  const fs::path destination = shared.request.output_folder / wheel.file.filename();
  store::WheelLedger ledger = ledger_for(wheel.sha256, cell, shared);
  ledger.add_copy(destination, wheel.sha256, shared.provisioner.fetcher().cache);
  std::optional<sys::File> copy;
  if (!sys::is_file(destination) || sys::sha256_of_file(destination) != wheel.sha256) {
    copy = sys::File::scratch(shared.request.output_folder);
    sys::File::open(wheel.file).stream([&](std::string_view block) { copy->append(block); });
  }
  Strings warnings;
  const auto describe = [&](store::Manifest& manifest) {
    manifest.describe_build({.file = wheel.file.filename(), .sha256 = wheel.sha256}, record);
    manifest.tests.merge(ledger.tests().runs());
    manifest.tests.merge(passes);
    for (const store::TestRun& run : manifest.tests.failures(wheel.sha256))
      warnings.push_back(
          fmt("`publish` will refuse {}, since an earlier failure is unresolved: {}. If that no longer "
              "matters, use `wheelsmith test --dismiss REASON`",
              wheel.file.filename(), failure_text(run)));
  };
  store::update_manifest(destination, describe, copy ? &*copy : nullptr);
  return warnings;
}

}  // namespace

Strings deliver(const BuiltWheel& wheel, const std::vector<store::TestRun>& passes, const recipe::Cell& cell,
                const Shared& shared) {
  Strings warnings;
  // The cell's own wheel goes last, so that whoever finds it finds the others too.
  for (const OutputFile& output : wheel.outputs | std::views::reverse) {
    store::Manifest::BuildRecord record = wheel.record;
    record.parent = output.parent;
    if (!output.slimmed_for.empty())
      record.compiled_as = std::exchange(
          record.cell, report::cell_json(cell_for(output, cell, shared.provisioner.policy().gpus)));
    append(warnings, deliver_file(output, record, passes, cell, shared));
  }
  return warnings;
}

void record_test_run(const store::TestRun& run, const fs::path& wheel, const recipe::Cell& cell,
                     const Shared& shared) {
  store::WheelLedger ledger = ledger_for(run.sha256, cell, shared);
  // The output folder may have a copy that was built with another cache.
  if (!run.ok())
    ledger.add_copy(shared.request.output_folder / wheel.filename(), run.sha256,
                    shared.provisioner.fetcher().cache);
  ledger.record(run);
}

Strings outdate_earlier_wheels(const FailedBuild& failed, const Shared& shared) {
  Strings warnings;
  for (const fs::path& wheel : sys::list_folder(shared.request.output_folder, "*.whl")) {
    try {
      const store::Manifest manifest = store::read_manifest(wheel);
      if (!is_of_cell(wheel, manifest, failed, shared)) continue;
      const bool outdates = is_outdated(manifest, failed);
      warnings.push_back(
          fmt("{} is from an earlier run{}", wheel, outdates ? ", and `publish` now refuses it" : ""));
      if (!outdates) continue;
      store::update_manifest(wheel, [&](store::Manifest& current) {
        if (current.wheel.sha256 == manifest.wheel.sha256)
          current.outdated_by =
              fmt("a later build of {} failed at {}", failed.cell->id, failed.result->stage);
      });
    } catch (const Error& error) {
      warnings.push_back(fmt("cannot tell {} of this failure: {}", wheel, error.what()));
    }
  }
  return warnings;
}

}  // namespace wheelsmith::pipeline
