#include "pipeline/wheel_builder.hpp"

#include "audit/audit.hpp"
#include "base/calendar.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "pipeline/audit_environments.hpp"
#include "pipeline/delivery.hpp"
#include "pipeline/named_files.hpp"
#include "repair/repair.hpp"
#include "report/audit_report.hpp"
#include "store/record_mapping.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::pipeline {
namespace {

/// A backend that ignores the cell, in a cross build above all, would otherwise give a sound but wrong wheel.
void require_wheel_for_cell(const fs::path& wheel, const recipe::Cell& cell) {
  const pep::WheelName name = pep::WheelName::parse(wheel.filename().native());
  if (!name.serves(cell.python))
    fail<Rejected>("the backend built {}, which is not for Python {}", wheel.filename(), cell.python.text());
  // A backend may or may not take a nightly's version from the recipe. Repair sets it in any case.
  const auto expected = pep::Version::parse(cell.version);
  if (!cell.is_nightly() && expected && expected->without_local() != name.version.without_local()) {
    fail<Rejected>("the backend built version {}, but the recipe says {}", name.version_text, cell.version);
  }
}

repair::Request repair_request(const CellSetup& setup, const BuiltWheel& raw,
                               std::optional<std::int64_t> timestamp) {
  const recipe::Cell& cell = setup.cell;
  repair::Request request = {{cell.repair}};
  request.wheel = raw.main().file;
  request.start_paths_from(raw.tree);
  request.targets = cell.variant.targets;
  request.toolkit = cell.variant.toolkit;
  if (cell.variant.family == gpu::Family::Rocm)
    request.rocm_release = toolchain::series_of(setup.tools.toolchain.gpu.version);
  request.check_cpu_level = false;  // The audit judges that, and takes waivers.
  append(request.library_paths, setup.tools.library_folders);
  request.stray_libraries = setup.tools.stray_libraries;
  append(request.library_paths, sys::split_paths(sys::variable("LD_LIBRARY_PATH")));
  append(request.bundle_host, setup.tools.toolchain.gpu.bundle_host);
  if (!cell.variant.local_version.empty()) request.local_version = cell.variant.local_version;
  if (cell.is_nightly()) request.version = cell.version;
  // A fixed time, so that two builds give the same bytes.
  request.timestamp = timestamp.value_or(start_of_1980);
  request.allow_pure = true;
  return request;
}

Value run_repair(const repair::Request& request, const CellSetup& setup,
                 const toolchain::Provisioner& provisioner, sys::File& log) {
  sys::reset_folder(request.output_folder);
  const auto read = [&](const fs::path& wheel) {
    return audit::read_reference(wheel, provisioner.policy(), request.jobs, request.known);
  };
  const repair::Result repaired =
      repair::Repairer(provisioner.policy(), provisioner.fetcher().cache, *provisioner.fetcher().progress,
                       mapped(setup.base.files, read))
          .repair(request);
  for (const std::string& note : repaired.notes) log.append(note + "\n");
  for (const std::string& edit : repaired.edits) log.append(edit + "\n");
  Value::List bundled;
  Value::List watched;
  for (const repair::BundledLibrary& library : repaired.bundled) {
    log.append(fmt("bundled {} as {}\n", library.source, library.member));
    bundled.push_back(Value::table(
        {{"member", library.member}, {"source", library.source.native()}, {"sha256", library.sha256}}));
    watched.emplace_back(library.source.native());
  }
  for (const fs::path& file : repaired.copied) watched.emplace_back(file.native());
  Strings warnings;
  const std::vector<OutputFile> outputs = make_outputs(
      repaired.wheel, setup.cell, setup.tools.toolchain.gpu.version, request, provisioner, warnings);
  for (const OutputFile& further : std::span(outputs).subspan(1)) watched.emplace_back(further.file.native());
  return Value::table({{"wheel", outputs.front().file.native()},
                       {"sha256", outputs.front().sha256},
                       {"outputs", outputs_json(outputs)},
                       {"warnings", warnings},
                       {"bundled", bundled},
                       {"depends_on", watched}});
}

}  // namespace

std::string BuiltWheel::fingerprint() const {
  return outputs.size() == 1 ? main().sha256 : sys::fingerprint(mapped(outputs, &OutputFile::sha256));
}

WheelBuilder::WheelBuilder(const CellSetup& setup, const Shared& shared, StageRunner& stages, unsigned jobs)
    : setup_(&setup),
      shared_(&shared),
      stages_(&stages),
      jobs_(jobs),
      recipe_files_(recipe_files(setup.cell.build.recipe_references, shared)),
      compile_inputs_(sys::fingerprint(
          {to_json(Value::table(mapped(compile::inputs_of(compile_request()),
                                       [](const auto& input) { return Field{input.first, input.second}; }))),
           to_json(recipe_files_) + shared.container["id"].text()})) {}

compile::Request WheelBuilder::compile_request() const {
  return {.cell = setup_->cell,
          .tools = setup_->tools,
          .sources = *setup_->sources,
          .tree = stages_->folder() / "source",
          .output_folder = stages_->folder() / "raw",
          .jobs = jobs_,
          .keeps_edits = shared_->request.from == Stage::Compile};
}

Value WheelBuilder::run_compile(const compile::WhenReady& when_ready) {
  compile::Request request = compile_request();
  request.when_ready = when_ready;
  for (const toolchain::Tool& tool : setup_->tools.tools)
    stages_->log().append(fmt("using {} at {}\n", tool.text(), tool.path));
  const NamedFiles named(compile::commands_of(setup_->cell, setup_->tools));
  const Strings named_files = named.inputs();
  request.checkpoint = compile_inputs_ + shared_->provisioner.fetcher().cache.fingerprint_of(
                                             {named_files.begin(), named_files.end()});
  const compile::Result built = compile::compile(request, shared_->provisioner, stages_->log());
  stages_->note(built.cache_use);
  require_wheel_for_cell(built.wheel, setup_->cell);
  store::Provenance made_from = {
      .recipe_files = from_value<std::map<std::string, std::string>>(recipe_files_),
      .build_packages = built.build_packages,
      .container = shared_->container,
      .with = setup_->base.identities,
      .edited_in_a_shell = built.was_opened};
  describe_sources(made_from, setup_->cell, *setup_->sources);
  for (const toolchain::Tool& tool : setup_->tools.tools)
    made_from.tools.push_back({.name = tool.name, .version = tool.version, .origin = tool.origin});
  Strings warnings = mapped(built.refused_downloads, [](const std::string& address) {
    return fmt("the build asked for {}, and went on without it", address);
  });
  if (built.was_opened)
    warnings.emplace_back("it was built from a tree that was open to edits, not from the sources alone");
  // Steps read these where they are, so an edit during the compile may or may not have reached the wheel.
  const bool were_edited =
      to_json(recipe_files(setup_->cell.build.recipe_references, *shared_)) != to_json(recipe_files_);
  return Value::table({{"wheel", built.wheel.native()},
                       {"needs_folder", request.tree.native()},
                       {"depends_on", named.inputs()},
                       {"unrepeatable", built.was_opened || were_edited || named.were_edited()},
                       {"sha256", sys::sha256_of_file(built.wheel)},
                       {"made_from", to_value(made_from)},
                       {"warnings", warnings}});
}

BuiltWheel WheelBuilder::compile(const compile::WhenReady& when_ready) {
  const Value entry =
      stages_->run(Stage::Compile, {.fingerprint = compile_inputs_}, [&] { return run_compile(when_ready); });
  auto made_from = from_value<store::Provenance>(entry["made_from"]);
  // With --from, the compile may be of other sources than the recipe now gives.
  if (stages_->journal().is_current(Stage::Compile, compile_inputs_))
    describe_sources(made_from, setup_->cell, *setup_->sources);
  return {.outputs = {{.file = entry["wheel"].text(), .sha256 = entry["sha256"].text()}},
          .tree = compile_request().tree,
          .record = {.made_from = made_from,
                     .build_inputs = entry["inputs"].text(),
                     .stand_in_rocm = setup_->tools.toolchain.gpu.is_stand_in}};
}

Value WheelBuilder::run_audit(const BuiltWheel& wheel) {
  const auto resolve = [&](const audit::Subject& subject) {
    return built_and_tested_with(subject, *setup_, wheel.record.made_from.build_packages,
                                 shared_->provisioner, stages_->log());
  };
  const policy::Policy& policy = shared_->provisioner.policy();
  Paths with = setup_->base.files;
  for (const OutputFile& output : wheel.outputs) {
    if (output.kind == recipe::Output::Kind::Libraries) with.push_back(output.file);
  }
  const auto input_for = [&](const OutputFile& output) {
    return audit::Input{
        .wheel = output.file,
        .options = audit::Options::for_output(output.output_of(setup_->cell, policy.gpus), policy)};
  };
  const audit::Result result = audit::audit({.inputs = mapped(wheel.outputs, input_for),
                                             .with = with,
                                             .resolve = resolve,
                                             .jobs = jobs_,
                                             .known = &shared_->known_members},
                                            policy);
  const std::string text = report::audit_text(result, {});
  stages_->log().append(text);
  if (!result.ok()) fail<Rejected>("{}", trim(text));
  Strings warnings;
  for (const audit::Finding& finding : result.findings) {
    if (finding.severity == audit::Severity::Warning)
      add_unique(warnings, fmt("{}: {}: {}", finding.check, finding.path, finding.message));
  }
  for (const auto& [finding, reason] : result.waived)
    add_unique(warnings, fmt("{} is waived: {}", finding.check, reason));
  for (const recipe::Waiver& waiver : result.unused_waivers)
    warnings.push_back(fmt("the waiver of {} is unused", waiver.check));
  return Value::table({{"result", report::audit_json(result)}, {"warnings", warnings}});
}

BuiltWheel WheelBuilder::repair_and_audit(BuiltWheel wheel) {
  const recipe::Cell& cell = setup_->cell;
  const std::string targets = join(cell.variant.target_names(), " ");
  if (shared_->request.until < Stage::Repair) return wheel;
  repair::Request request = repair_request(*setup_, wheel, shared_->request.timestamp);
  request.output_folder = stages_->folder() / "repaired";
  request.jobs = jobs_;
  request.known = &shared_->known_members;
  request.libraries = &shared_->libraries;
  Strings parts = {cell.settings_text({"repair", "output"}),
                   join(request.library_paths, ":"),
                   cell.variant.local_version,
                   request.version,
                   to_json(request.timestamp),
                   request.toolkit,
                   request.rocm_release,
                   targets};
  // The journal watches what was copied, but not what has since been added to a folder.
  for (const recipe::ExtraData& data : request.data) append(parts, sys::files_under(data.from));
  const Value repaired =
      stages_->run(Stage::Repair, stages_->own_inputs(*setup_, wheel.fingerprint(), parts),
                   [&] { return run_repair(request, *setup_, shared_->provisioner, stages_->log()); });
  wheel.outputs = outputs_from_json(repaired["outputs"]);
  outdate_all_but(wheel.outputs, cell, *shared_);
  if (wheel.outputs.size() > 1) {
    for (const OutputFile& output : wheel.outputs)
      shared_->claim(output.file.filename(), output.sha256, cell);
  }
  wheel.record.bundled = repaired["bundled"];
  if (shared_->request.until < Stage::Audit) return wheel;
  const StageRunner::Inputs inputs =
      stages_->own_inputs(*setup_, wheel.fingerprint(),
                          {cell.settings_text({"audit", "repair"}), targets, cell.indexes.fingerprint(),
                           join(mapped(cell.against, &recipe::Against::test_pin), " ")});
  wheel.record.audit = stages_->run(Stage::Audit, inputs, [&] { return run_audit(wheel); })["result"];
  return wheel;
}

}  // namespace wheelsmith::pipeline
