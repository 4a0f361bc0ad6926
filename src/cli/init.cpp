#include "base/error.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "importers/first_recipe.hpp"
#include "recipe/json_schema.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {
namespace {

class Init : public Command {
 public:
  About about() const override {
    return {.name = "init",
            .summary = "Write a starting wheelsmith.toml for the project in this folder",
            .example = "wheelsmith init"};
  }

  void declare(Options& options) override {
    options.flag("--schema", prints_schema_,
                 "Write nothing, and print the JSON Schema of recipes for an editor");
  }

  int run(const Context& context) override {
    if (prints_schema_) {
      context.console.print(to_json(recipe::json_schema()));
      return exit_passed;
    }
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
    return exit_passed;
  }

 private:
  bool prints_schema_ = false;
};

}  // namespace

std::unique_ptr<Command> init_command() { return std::make_unique<Init>(); }

}  // namespace wheelsmith::cli
