#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "importers/first_recipe.hpp"
#include "recipe/json_schema.hpp"
#include "report/github_workflow.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {
namespace {

class Init : public Command {
 public:
  void declare(CLI::App& parser) override {
    parser.add_flag("--schema", prints_schema_,
                    "Write nothing, and print the JSON Schema of recipes for an editor");
    parser.add_flag("--workflow", writes_workflow_,
                    "Write a nightly workflow for GitHub Actions in place of a recipe");
    add_text(parser, "-r,--recipe", "RECIPE", recipe_.name,
             "With --workflow: the recipe that it builds (default: this folder's)");
  }

  int run(const Context& context) override {
    if (prints_schema_) {
      context.console.print(to_json(recipe::json_schema()));
      return exit_passed;
    }
    if (!writes_workflow_ && !recipe_.name.empty()) fail("-r goes with --workflow");
    writes_workflow_ ? write_workflow(context) : write_recipe(context);
    return exit_passed;
  }

 private:
  void write_workflow(const Context& context) const {
    const fs::path file = ".github/workflows/nightly.yml";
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
    sys::write_file(file, report::github_workflow(name, cells));
    context.console.say(fmt("wrote {}; its first lines list the variables and secrets to set", file));
  }

  static void write_recipe(const Context& context) {
    const fs::path file = "wheelsmith.toml";
    if (fs::exists(file)) fail("{} is there already", file);
    if (!sys::is_file("pyproject.toml") && !sys::is_file("setup.py"))
      fail("there is no pyproject.toml or setup.py here");
    if (sys::is_file("pyproject.toml") && sys::read_file("pyproject.toml").contains("[tool.wheelsmith"))
      fail("pyproject.toml has a recipe already, in [tool.wheelsmith]");
    const importers::FirstRecipe recipe = importers::first_recipe(".", context.policy);
    sys::write_file(file, recipe.text);
    context.console.say("wrote wheelsmith.toml; `wheelsmith plan` shows what it would build");
    for (const std::string& advice : recipe.advice) context.console.say(advice);
    for (const std::string& what : recipe.left_out) context.console.say("not carried over: " + what);
  }

  bool prints_schema_ = false;
  bool writes_workflow_ = false;
  RecipeOptions recipe_;
};

const Registration<Init> init_command(
    {.name = "init",
     .summary = "Write a starting wheelsmith.toml for the project in this folder",
     .example = "wheelsmith init"});

}  // namespace
}  // namespace wheelsmith::cli
