#include <set>
#include <utility>

#include "base/error.hpp"
#include "cli/command.hpp"
#include "compile/patch.hpp"
#include "compile/sources.hpp"
#include "compile/temp_source_tree.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {
namespace {

/// Unlike a build, it goes on after one that fails.
bool try_patches(recipe::Cell cell, const toolchain::Provisioner& provisioner, const Context& context) {
  const std::vector<recipe::Patch> patches = std::exchange(cell.patches, {});
  const compile::TempSourceTree tree(cell, provisioner);
  sys::File log = sys::File::scratch(tree.path().parent_path());
  bool all_apply = true;
  for (const recipe::Patch& patch : patches) {
    store::require_sha256(patch.file, patch.sha256, "the patch " + patch.file.string());
    try {
      compile::apply_patch(provisioner.program("patch").path, patch, tree.path(), log);
      context.console.print(fmt("the patch {} applies\n", patch.file));
    } catch (const Rejected& error) {
      context.console.print(fmt("{}\n", error.what()));
      all_apply = false;
    }
  }
  return all_apply;
}

class Patches : public Command {
 public:
  void declare(CLI::App& parser) override {
    recipe_.declare(parser);
    fetch_options_.declare(parser);
  }

  int run(const Context& context) override {
    const recipe::Recipe recipe = recipe_.load(context);
    const std::vector<recipe::Cell> cells = recipe::plan(recipe, recipe_.selection, context.policy);
    const sys::FileLock in_use = context.cache.hold();
    const toolchain::Provisioner provisioner(fetch_options_.fetcher(context), context.policy);
    std::set<std::string> tried;
    bool all_apply = true;
    for (const recipe::Cell& cell : cells) {
      if (cell.patches.empty() || !tried.insert(compile::source_settings(cell)).second) continue;
      context.console.print(fmt("for {} and the cells like it:\n", cell.id));
      all_apply = try_patches(cell, provisioner, context) && all_apply;
    }
    if (tried.empty()) context.console.print("these cells have no patches\n");
    return all_apply ? exit_passed : exit_failed;
  }

 private:
  RecipeOptions recipe_;
  FetchOptions fetch_options_;
};

const Registration<Patches> patches_command(
    {.name = "patches",
     .summary = "List the patches that no longer apply or are already upstream, without building",
     .example = "wheelsmith patches -r example"});

}  // namespace
}  // namespace wheelsmith::cli
