#include "pipeline/cell_setup.hpp"

#include "base/request_inputs.hpp"
#include "base/text.hpp"
#include "compile/framework_check.hpp"
#include "pipeline/lockfile.hpp"
#include "pipeline/named_files.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::pipeline {
namespace {

toolchain::CellTools tools_for(const recipe::Cell& cell, Shared& shared) {
  const toolchain::Provisioner& provisioner = shared.provisioner;
  const std::string key = fmt("{} {} {} {} {}", cell.variant.name, cell.platform.text(),
                              cell.resolved["build"]["compiler"].text(),
                              join(cell.variant.toolkit_packages, " "), serialized(cell.variant.rocm));
  const toolchain::Toolchain& toolchain =
      shared.toolchains.get(key, [&] { return prepare_toolchain(cell.variant, cell.platform, provisioner); });
  toolchain::CellTools tools = prepare_cell_tools(cell, toolchain, provisioner);
  require_locked_tools(cell, tools.tools);
  return tools;
}

}  // namespace

void Shared::claim(const std::string& file, const std::string& sha256, const recipe::Cell& cell) const {
  const std::scoped_lock lock(claims_mutex);
  const auto& [their_sha256, maker] = claims.try_emplace(file, sha256, cell.id).first->second;
  if (their_sha256 != sha256)
    fail<Rejected>(
        "{} and {} give different bytes for {}; cells that share an output must bundle the same libraries, "
        "and variants need different labels",
        maker, cell.id, file);
}

fs::path work_folder(const recipe::Cell& cell, const Shared& shared) {
  const store::Cache& cache = shared.provisioner.fetcher().cache;
  // No later run may take a tree with placeholders for the cell's own.
  const Shard& shard = shared.request.shard;
  return cache.place(fmt("work/{}-{}", cell.project.empty() ? "project" : cell.project, shared.recipe_id)) /
         (recipe::path_safe(cell.id) + (shard ? fmt(".shard-{}-of-{}", shard.number, shard.count) : ""));
}

Paths paths_to_avoid(const Request& request, const toolchain::Provisioner& provisioner) {
  Paths avoid = {sys::normal(request.output_folder), provisioner.fetcher().sources_folder};
  append(avoid, request.not_sources);
  append(avoid, request.with);
  // Its settings are tracked one by one, so that a new waiver does not mean a new compile.
  if (request.recipe_file.filename() == "wheelsmith.toml") avoid.push_back(request.recipe_file);
  return avoid;
}

const compile::Sources& sources_for(const recipe::Cell& cell, Shared& shared) {
  const compile::Sources& sources = shared.sources.get(compile::source_settings(cell), [&] {
    return compile::Sources(cell, shared.provisioner, shared.snapshots);
  });
  require_locked_files(cell, sources);
  return sources;
}

Value recipe_files(const Strings& references, const Shared& shared) {
  return hashes_of_references(references, sys::normal(shared.request.recipe_file).parent_path(),
                              shared.snapshots.avoided());
}

CellSetup CellSetup::of(const recipe::Cell& planned, Shared& shared) {
  compile::refuse_impossible_cross_build(planned, shared.provisioner.policy().config);
  CellSetup setup = {
      .cell = planned, .sources = &sources_for(planned, shared), .tools = tools_for(planned, shared)};
  setup.base = build_on(shared.request.with, setup.cell, setup.tools, shared.provisioner.fetcher().cache);
  setup.warnings = setup.tools.toolchain.gpu.warnings;
  if (!setup.tools.toolchain.gpu.knows_the_targets && planned.variant.rocm.allow_old_runtime) {
    if (planned.test.mock_gpu)
      setup.warnings.emplace_back("the mock GPU is left out, because that runtime cannot find it");
    setup.cell.accept_old_runtime();
  }
  if (const size_t count = setup.base.built_on.files.size(); count > 1)
    setup.warnings.push_back(fmt("--with gives {} projects, and the wheel requires them all", count));
  return setup;
}

sys::Command open_tree(const Request& request, const toolchain::Provisioner& provisioner) {
  recipe::Cell cell = request.cells.front();
  Shared shared = {.request = request, .provisioner = provisioner};
  const fs::path tree = work_folder(cell, shared) / "source";
  if (!sys::is_folder(tree)) fail("{} has no build tree yet; `wheelsmith build` makes it", cell.id);
  toolchain::CellTools tools = tools_for(cell, shared);
  build_on(request.with, cell, tools, provisioner.fetcher().cache);
  return compile::open_tree(cell, tools, {.tree = tree, .jobs = request.jobs}, provisioner);
}

}  // namespace wheelsmith::pipeline
