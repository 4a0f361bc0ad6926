#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "compile/temp_source_tree.hpp"
#include "importers/first_recipe.hpp"
#include "pipeline/workflow.hpp"
#include "recipe/json_schema.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "toolchain/download.hpp"

namespace wheelsmith::cli {
namespace {

class Init : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_text(
        parser, "SDIST", "", sdist_,
        "NAME==VERSION: write the recipe for that source distribution, from the index that your pip uses");
    parser.add_flag("--schema", prints_schema_,
                    "Write nothing, and print the JSON Schema of recipes for an editor");
    parser.add_option("--workflow", workflow_, "Write a workflow for GitHub Actions in place of a recipe")
        ->expected(0, 1)
        ->default_str("nightly")
        ->check(CLI::IsMember({"nightly", "release"}))
        ->option_text("[nightly|release]");
    add_text(parser, "-r,--recipe", "RECIPE", recipe_.name,
             "With --workflow: the recipe that it builds (default: this folder's)");
  }

  int run(const Context& context) override {
    if (!sdist_.empty() && (prints_schema_ || !workflow_.empty()))
      fail("{} goes with neither --schema nor --workflow", sdist_);
    if (prints_schema_) {
      context.console.print(to_json(recipe::json_schema()));
      return exit_passed;
    }
    if (workflow_.empty() && !recipe_.name.empty()) fail("-r goes with --workflow");
    workflow_.empty() ? write_recipe(context) : write_workflow(context);
    return exit_passed;
  }

 private:
  void write_workflow(const Context& context) const {
    const fs::path file = fmt(".github/workflows/{}.yml", workflow_);
    if (fs::exists(file)) fail("{} is there already", file);
    for (fs::path above = sys::normal("."); !fs::exists(".git") && above != above.root_path();) {
      above = above.parent_path();
      if (fs::exists(above / ".git"))
        fail("GitHub reads workflows only in the repository's root; run this in {}, with -r", above);
    }
    std::string name = recipe_.name.empty() ? "." : recipe_.name;
    if (fs::exists(name)) {
      if (!sys::is_inside(name, "."))
        fail("{} is outside this folder; run this in the root of the repository that has the recipe", name);
      if (fs::path(name).is_absolute()) name = "./" + fs::relative(name).native();
    }
    const auto cells = recipe::plan(recipe_.load(context), recipe_.selection, context.policy);
    using Kind = pipeline::Workflow::Kind;
    const auto workflow =
        pipeline::Workflow::of(workflow_ == "release" ? Kind::Release : Kind::Nightly, name, cells);
    sys::write_file(file, workflow.text);
    context.console.say(
        fmt("wrote {}; after its first run, turn on GitHub Pages for the branch gh-pages", file));
    for (const std::string& warning : workflow.warnings) context.console.say("warning: " + warning);
  }

  static bool is_project(const fs::path& folder) {
    return sys::is_file(folder / "pyproject.toml") || sys::is_file(folder / "setup.py");
  }

  static importers::FirstRecipe recipe_for_this_folder(const Context& context) {
    if (!is_project("."))
      fail("there is no pyproject.toml or setup.py here; for a published project, run `init NAME==VERSION`");
    if (sys::is_file("pyproject.toml") && sys::read_file("pyproject.toml").contains("[tool.wheelsmith"))
      fail("pyproject.toml has a recipe already, in [tool.wheelsmith]");
    return importers::first_recipe({.folder = "."}, context.policy, [&] { return any_python(context); });
  }

  importers::FirstRecipe recipe_for_the_sdist(const Context& context) const {
    recipe::Cell cell = {.project = sdist_};
    recipe::Source& source = cell.sources.emplace_back();
    source.kind = recipe::Source::Kind::Download;
    source.download = recipe::Download::of_source(
        Value::table({{"sdist", Value(sdist_).placed({.file = "init"})}, {"sha256", ""}}));
    const sys::FileLock in_use = context.cache.hold();
    const toolchain::Provisioner provisioner(FetchOptions().fetcher(context), context.policy);
    source.download.sha256 = sys::sha256_of_file(toolchain::fetch(source.download, provisioner));
    const compile::TempSourceTree tree(cell, provisioner);
    if (!is_project(tree.path()))
      fail("the source distribution {} has no pyproject.toml or setup.py", sdist_);
    return importers::first_recipe({.folder = tree.path(), .sdist = sdist_, .sha256 = source.download.sha256},
                                   context.policy, [&] { return any_python(context); });
  }

  void write_recipe(const Context& context) const {
    const fs::path file = "wheelsmith.toml";
    if (fs::exists(file)) fail("{} is there already", file);
    const importers::FirstRecipe recipe =
        sdist_.empty() ? recipe_for_this_folder(context) : recipe_for_the_sdist(context);
    sys::write_file(file, recipe.text);
    context.console.say("wrote wheelsmith.toml; `wheelsmith plan` shows what it would build");
    for (const std::string& advice : recipe.advice) context.console.say(advice);
    for (const std::string& what : recipe.left_out) context.console.say("not carried over: " + what);
  }

  std::string sdist_;
  bool prints_schema_ = false;
  std::string workflow_;
  RecipeOptions recipe_;
};

const Registration<Init> init_command(
    {.name = "init",
     .summary = "Write a starting wheelsmith.toml for the project in this folder, or for a published one",
     .example = "wheelsmith init"});

}  // namespace
}  // namespace wheelsmith::cli
