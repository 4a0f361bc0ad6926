#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/wording.hpp"
#include "compile/supervisor.hpp"
#include "pipeline/delivery.hpp"
#include "pipeline/named_files.hpp"
#include "pipeline/tasks.hpp"
#include "store/record_mapping.hpp"
#include "sys/deadline.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::pipeline {

// The mappings would hide this function from the rest of the folder, which is compiled as one unit.
using wheelsmith::to_json;

namespace {

struct Compiled {
  fs::path wheel;
  std::string sha256;
  store::Provenance made_from;
  std::string inputs;               ///< Their fingerprint when the compile began.
  bool inputs_were_edited = false;  ///< While it ran, so the wheel may be of either content.
  Strings binaries_of_unknown_origin;
  std::map<std::string, Strings> objects_of_unknown_origin;

  bool is_from_its_inputs_alone() const { return !inputs_were_edited && !made_from.edited_in_a_shell; }
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Compiled, wheel, sha256, made_from, inputs,
                                                inputs_were_edited, binaries_of_unknown_origin,
                                                objects_of_unknown_origin)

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

void require_promise_kept(const fs::path& wheel, const recipe::Cell& maker, const Request& request) {
  const pep::WheelName name = pep::WheelName::parse(wheel.filename().native());
  for (const recipe::Cell& cell : request.cells) {
    if (cell.build_name() == maker.build_name() && !name.serves(cell.python))
      fail<Rejected>("build.abi promises one wheel for several Pythons, but {} is not for Python {}",
                     wheel.filename(), cell.python.text());
  }
}

/// Returns the value of build.prebuilt that admits these members too.
std::string with_prebuilt(const Strings& members, const recipe::Cell& cell) {
  Strings globs = cell.build.prebuilt;
  append(globs, members);
  return to_json_line(globs);
}

/// The audit would pass a binary that a backend has downloaded, though it lacks every change in the sources.
void require_known_origins(Strings unknown, const recipe::Cell& cell) {
  std::erase_if(unknown, [&](const std::string& member) { return matches_any(cell.build.prebuilt, member); });
  if (unknown.empty()) return;
  fail<Rejected>(
      "the wheel has {} not linked by this build, and in neither the tracked sources nor a dependency: {}\n"
      "If the backend downloads prebuilt files, turn that off, or set build.network = false.\n"
      "If an earlier build left them among the sources, delete them.\n"
      "If the project calls a compiler by its path, make it use $CC and $CXX.\n"
      "To ship them as they are, set build.prebuilt = {}",
      unknown.size() == 1 ? "a binary that was" : "binaries that were", abridged(unknown),
      with_prebuilt(unknown, cell));
}

/// Such an object may be stale, or hold code for the builder's own CPU.
void require_known_objects(const std::map<std::string, Strings>& unknown, const recipe::Cell& cell) {
  Strings members;
  Strings objects;
  for (const auto& [member, own] : unknown) {
    if (matches_any(cell.build.prebuilt, member)) continue;
    members.push_back(member);
    for (const std::string& object : own) add_unique(objects, object);
  }
  if (members.empty()) return;
  fail<Rejected>(
      "the wheel has code that no compiler of this build made, and that is in neither the tracked sources "
      "nor a "
      "dependency: {}, linked into {}\n"
      "If an earlier build left it among the sources, delete it.\n"
      "If the project calls a compiler by its path, make it use $CC and $CXX.\n"
      "To ship it as it is, set build.prebuilt = {}",
      abridged(objects), abridged(members), with_prebuilt(members, cell));
}

compile::Request request_for(const StageRunner& stage) {
  return {.cell = stage.setup.cell,
          .tools = stage.setup.tools,
          .sources = *stage.setup.sources,
          .tree = stage.folder / "source",
          .output_folder = stage.folder / "raw",
          .jobs = stage.jobs,
          .keeps_edits = stage.shared.request.from == Stage::Compile};
}

/// Calls `compile` under a supervisor, whose report goes into the task's result however that ends.
template <class Compile>
auto supervised(StageRunner& stage, compile::Request request, Compile compile) {
  const toolchain::Provisioner& provisioner = stage.shared.provisioner;
  compile::Supervisor supervisor(*stage.shared.resources, request.cell, request.tools.toolchain,
                                 provisioner.fetcher().cache,
                                 compile::BuildDirs{.tree = request.tree}.record());
  request.supervisor = &supervisor;
  const auto finish = [&](bool is_complete) {
    const sys::DeadlineGrace to_save;
    try {
      std::tie(stage.result.compile, stage.result.cache_use) = supervisor.finish(is_complete);
    } catch (const Error&) {
      if (is_complete) throw;  // Otherwise it would hide why the compile failed.
    }
  };
  decltype(compile(request, provisioner, stage.log)) result;
  try {
    result = compile(request, provisioner, stage.log);
  } catch (...) {
    finish(false);
    throw;
  }
  finish(true);
  return result;
}

StageOutput run_compile(StageRunner& stage, compile::Request request, const std::string& inputs,
                        const Value& files_of_recipe) {
  const CellSetup& setup = stage.setup;
  const toolchain::Provisioner& provisioner = stage.shared.provisioner;
  for (const toolchain::Tool& tool : setup.tools.tools)
    stage.log.append(fmt("using {} at {}\n", tool.text(), tool.path));
  // No fingerprint of the inputs covers those files, so all earlier wheels of the cell are from the old ones.
  if (stage.has_stale_reads) outdate_other_compiles(setup.cell, "none", stage.shared);
  const NamedFiles named(compile::commands_of(setup.cell, setup.tools));
  request.checkpoint = inputs + provisioner.fetcher().cache.fingerprint_of(named.inputs());
  request.named_files = named.inputs();
  append(request.named_files, mapped(setup.cell.build.recipe_references, path_at_start));
  const compile::Result built = supervised(stage, request, compile::compile);
  require_wheel_for_cell(built.wheel, setup.cell);

  Compiled compiled = {
      .wheel = built.wheel,
      .sha256 = sys::sha256_of_file(built.wheel),
      .made_from = {.recipe_files = from_value<std::map<std::string, std::string>>(files_of_recipe),
                    .build_packages = built.build_packages,
                    .container = stage.shared.container,
                    .with = setup.base.built_on.identities,
                    .edited_in_a_shell = built.was_opened},
      .inputs = inputs,
      .binaries_of_unknown_origin = built.unknown_origins.binaries,
      .objects_of_unknown_origin = built.unknown_origins.objects};
  describe_sources(compiled.made_from, setup.cell, *setup.sources);
  if (!built.suite.empty()) compiled.made_from.suites[setup.cell.test.suite_name()] = built.suite;
  for (const toolchain::Tool& tool : setup.tools.tools)
    compiled.made_from.tools.push_back({.name = tool.name, .version = tool.version, .origin = tool.origin});
  Strings warnings = built.warnings;
  if (built.was_opened)
    warnings.emplace_back("it was built from a tree that was open to edits, not from the sources alone");
  // These are read where they are, so an edit during the compile may or may not have reached the wheel.
  compiled.inputs_were_edited =
      named.were_edited() || !built.outside_inputs.edited.empty() ||
      to_json(recipe_files(setup.cell.build.recipe_references, stage.shared)) != to_json(files_of_recipe);
  Paths files_read = named.inputs();
  append(files_read, built.outside_inputs.files);
  return {.record = to_value(compiled),
          .files_read = files_read,
          .files_made = {built.wheel},
          .folder = request.tree,
          .is_repeatable = compiled.is_from_its_inputs_alone(),
          .warnings = warnings};
}

}  // namespace

std::string shard_task(StageRunner& stage) {
  // It has no journal, since nothing here tells whether the shared cache still has its objects.
  Progress& progress = *stage.shared.provisioner.fetcher().progress;
  progress.say(fmt("{}: compile", stage.setup.cell.id));
  stage.result.status = CellResult::Status::Built;
  stage.log.clear();
  const Watch watch(progress, stage.setup.cell.id, "compile", stage.log.path());
  std::string wheel = supervised(stage, request_for(stage), compile::compile_shard);
  stage.result.compile.needed_the_other_shards = wheel.empty();
  return wheel;
}

BuiltWheel compile_task(StageRunner& stage) {
  const CellSetup& setup = stage.setup;
  const compile::Request request = request_for(stage);
  const Value files_of_recipe = recipe_files(setup.cell.build.recipe_references, stage.shared);
  Inputs inputs = compile::inputs_of(request);
  inputs.insert({{"the recipe's files", to_json(files_of_recipe)},
                 {"the container", stage.shared.container["id"].text()}});
  const std::string fingerprint = fingerprint_of(inputs);
  outdate_other_compiles(setup.cell, fingerprint, stage.shared);

  auto compiled = from_value<Compiled>(
      stage.run("", inputs, [&] { return run_compile(stage, request, fingerprint, files_of_recipe); }));
  stage.result.wheels = {compiled.wheel};
  require_promise_kept(compiled.wheel, setup.cell, stage.shared.request);
  require_known_origins(compiled.binaries_of_unknown_origin, setup.cell);
  require_known_objects(compiled.objects_of_unknown_origin, setup.cell);
  // With --from, the compile may be of other sources than the recipe now gives.
  const bool is_reused = stage.result.status == CellResult::Status::Unchanged;
  const bool is_outdated = compiled.inputs != fingerprint || (is_reused && compiled.inputs_were_edited);
  if (!is_outdated && compiled.is_from_its_inputs_alone())
    describe_sources(compiled.made_from, setup.cell, *setup.sources);
  if (is_outdated)
    stage.result.warnings.emplace_back(
        "--from reuses a compile of other sources or settings, so `publish` refuses its wheel as outdated");
  using Standing = store::Manifest::Standing;
  return {.outputs = {{.file = compiled.wheel, .sha256 = compiled.sha256}},
          .tree = request.tree,
          .record = {.standing = is_outdated ? Standing::Rebuilding : Standing::Current,
                     .made_from = compiled.made_from,
                     .build_inputs = compiled.is_from_its_inputs_alone() ? compiled.inputs : "",
                     .stand_in_rocm = setup.tools.toolchain.gpu.is_stand_in}};
}

}  // namespace wheelsmith::pipeline
