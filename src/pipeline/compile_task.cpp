#include "base/json.hpp"
#include "pipeline/delivery.hpp"
#include "pipeline/named_files.hpp"
#include "pipeline/tasks.hpp"
#include "store/record_mapping.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::pipeline {

// The mappings would hide this function from the rest of the folder, which is compiled as one unit.
using wheelsmith::to_json;

namespace {

struct Compiled {
  fs::path wheel;
  std::string sha256;
  store::Provenance made_from;
  std::string inputs;  ///< Their fingerprint, which is empty if they may not be all that the wheel is from.
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Compiled, wheel, sha256, made_from, inputs)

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

StageOutput run_compile(StageRunner& stage, compile::Request request, const std::string& inputs,
                        const Value& files_of_recipe) {
  const CellSetup& setup = stage.setup;
  const toolchain::Provisioner& provisioner = stage.shared.provisioner;
  for (const toolchain::Tool& tool : setup.tools.tools)
    stage.log.append(fmt("using {} at {}\n", tool.text(), tool.path));
  const NamedFiles named(compile::commands_of(setup.cell, setup.tools));
  request.checkpoint = inputs + provisioner.fetcher().cache.fingerprint_of(named.inputs());
  const compile::Result built = compile::compile(request, provisioner, stage.log);
  stage.result.cache_use = built.cache_use;
  require_wheel_for_cell(built.wheel, setup.cell);

  Compiled compiled = {
      .wheel = built.wheel,
      .sha256 = sys::sha256_of_file(built.wheel),
      .made_from = {.recipe_files = from_value<std::map<std::string, std::string>>(files_of_recipe),
                    .build_packages = built.build_packages,
                    .container = stage.shared.container,
                    .with = setup.base.identities,
                    .edited_in_a_shell = built.was_opened}};
  describe_sources(compiled.made_from, setup.cell, *setup.sources);
  for (const toolchain::Tool& tool : setup.tools.tools)
    compiled.made_from.tools.push_back({.name = tool.name, .version = tool.version, .origin = tool.origin});
  Strings warnings = mapped(built.refused_downloads, [](const std::string& address) {
    return fmt("the build asked for {}, and went on without it", address);
  });
  if (built.was_opened)
    warnings.emplace_back("it was built from a tree that was open to edits, not from the sources alone");
  // Steps read these where they are, so an edit during the compile may or may not have reached the wheel.
  const bool were_edited =
      named.were_edited() ||
      to_json(recipe_files(setup.cell.build.recipe_references, stage.shared)) != to_json(files_of_recipe);
  if (!built.was_opened && !were_edited) compiled.inputs = inputs;
  return {.record = to_value(compiled),
          .files_read = named.inputs(),
          .files_made = {built.wheel},
          .folder = request.tree,
          .is_repeatable = !compiled.inputs.empty(),
          .warnings = warnings};
}

}  // namespace

BuiltWheel compile_task(StageRunner& stage) {
  const CellSetup& setup = stage.setup;
  const compile::Request request = {.cell = setup.cell,
                                    .tools = setup.tools,
                                    .sources = *setup.sources,
                                    .tree = stage.folder / "source",
                                    .output_folder = stage.folder / "raw",
                                    .jobs = stage.jobs,
                                    .keeps_edits = stage.shared.request.from == Stage::Compile};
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
  // With --from, the compile may be of other sources than the recipe now gives.
  const bool is_outdated = !compiled.inputs.empty() && compiled.inputs != fingerprint;
  if (compiled.inputs == fingerprint) describe_sources(compiled.made_from, setup.cell, *setup.sources);
  if (is_outdated)
    stage.result.warnings.emplace_back(
        "--from reuses a compile of other sources or settings, so `publish` refuses its wheel as outdated");
  using Standing = store::Manifest::Standing;
  return {.outputs = {{.file = compiled.wheel, .sha256 = compiled.sha256}},
          .tree = request.tree,
          .record = {.standing = is_outdated ? Standing::Rebuilding : Standing::Current,
                     .made_from = compiled.made_from,
                     .build_inputs = compiled.inputs,
                     .stand_in_rocm = setup.tools.toolchain.gpu.is_stand_in}};
}

}  // namespace wheelsmith::pipeline
