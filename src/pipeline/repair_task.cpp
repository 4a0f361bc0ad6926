#include "audit/audit.hpp"
#include "base/calendar.hpp"
#include "base/request_inputs.hpp"
#include "pipeline/delivery.hpp"
#include "pipeline/tasks.hpp"
#include "repair/repair.hpp"
#include "store/record_mapping.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::pipeline {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OutputFile, file, sha256, kind, slimmed_for, libraries,
                                                parent)

namespace {

struct Repaired {
  std::vector<OutputFile> outputs;
  Value bundled;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Repaired, outputs, bundled)

repair::Request repair_request(const StageRunner& stage, const BuiltWheel& raw) {
  const recipe::Cell& cell = stage.setup.cell;
  const toolchain::CellTools& tools = stage.setup.tools;
  repair::Request request = {cell.repair};
  request.wheel = raw.outputs.front().file;
  request.output_folder = stage.folder / "repaired";
  request.start_paths_from(raw.tree);
  request.targets = cell.variant.targets;
  request.toolkit = cell.variant.toolkit;
  if (cell.variant.family == gpu::Family::Rocm)
    request.rocm_release = toolchain::series_of(tools.toolchain.gpu.version);
  request.check_cpu_level = false;  // The audit judges that, and takes waivers.
  append(request.library_paths, tools.library_folders);
  request.stray_libraries = tools.stray_libraries;
  append(request.library_paths, sys::split_paths(sys::variable("LD_LIBRARY_PATH")));
  append(request.bundle_host, tools.toolchain.gpu.bundle_host);
  if (!cell.variant.local_version.empty()) request.local_version = cell.variant.local_version;
  if (cell.is_nightly()) request.version = cell.version;
  request.names = stage.setup.base.names;
  if (!cell.variant.project.empty())
    request.names[pep::WheelName::parse(request.wheel.filename().native()).project()] = cell.variant.project;
  // The peers do not depend on which cells are selected, so all wheels of a variant say the same.
  request.requires_python = ">=" + std::ranges::min(mapped(*cell.peers, &recipe::Cell::python)).version();
  // A fixed time lets two builds give the same bytes.
  request.timestamp = stage.shared.request.timestamp.value_or(start_of_1980);
  request.allow_pure = true;
  request.known = &stage.shared.known_members;
  request.libraries = &stage.shared.libraries;
  return request;
}

StageOutput run_repair(StageRunner& stage, const repair::Request& request) {
  const toolchain::Provisioner& provisioner = stage.shared.provisioner;
  sys::reset_folder(request.output_folder);
  const auto read = [&](const fs::path& wheel) {
    return audit::read_reference(wheel, provisioner.policy(), request.jobs, request.known);
  };
  const repair::Result repaired =
      repair::Repairer(provisioner.policy(), provisioner.fetcher().cache, *provisioner.fetcher().progress,
                       mapped(stage.setup.base.built_on.files, read))
          .repair(request);
  for (const std::string& note : repaired.notes) stage.log.append(note + "\n");
  for (const std::string& edit : repaired.edits) stage.log.append(edit + "\n");
  StageOutput output = {.files_read = repaired.copied};
  Value::List bundled;
  for (const repair::BundledLibrary& library : repaired.bundled) {
    stage.log.append(fmt("bundled {} as {}\n", library.source, library.member));
    bundled.push_back(Value::table(
        {{"member", library.member}, {"source", library.source.native()}, {"sha256", library.sha256}}));
    output.files_read.push_back(library.source);
  }
  const std::vector<OutputFile> outputs =
      make_outputs(repaired.wheel, stage.setup.cell, stage.setup.tools.toolchain.gpu.version, request,
                   provisioner, output.warnings);
  output.files_made = mapped(outputs, &OutputFile::file);
  output.record = to_value(Repaired{.outputs = outputs, .bundled = bundled});
  return output;
}

}  // namespace

BuiltWheel repair_task(StageRunner& stage, BuiltWheel wheel) {
  const recipe::Cell& cell = stage.setup.cell;
  repair::Request request = repair_request(stage, wheel);
  Inputs inputs = {{"the variant", serialized(cell.variant) + stage.setup.tools.toolchain.gpu.version}};
  add_fields_of_bases<recipe::RepairSettings, repair::OutputSettings, repair::Job>(inputs, request);
  add_fields(inputs, cell.outputs);
  // The journal watches what was copied, but not what has since been added to a folder.
  for (const recipe::ExtraData& data : request.data)
    inputs["data"] += serialized(sys::files_under(data.from));
  request.jobs = stage.jobs;

  const auto repaired = from_value<Repaired>(
      stage.run(wheel.fingerprint(), inputs, [&] { return run_repair(stage, request); }));
  wheel.outputs = repaired.outputs;
  wheel.record.bundled = repaired.bundled;
  stage.result.wheels = {wheel.outputs.front().file};
  if (wheel.record.standing == store::Manifest::Standing::Current)
    outdate_all_but(wheel.outputs, cell, stage.shared);
  if (wheel.outputs.size() > 1) {
    for (const OutputFile& output : wheel.outputs)
      stage.shared.claim(output.file.filename(), output.sha256, cell);
  }
  return wheel;
}

}  // namespace wheelsmith::pipeline
