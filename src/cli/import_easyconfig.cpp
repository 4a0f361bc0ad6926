#include "base/error.hpp"
#include "base/toml.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"
#include "importers/easyconfig_import.hpp"

namespace wheelsmith::cli {
namespace {

class ImportEasyconfig : public Command {
 public:
  About about() const override {
    return {
        .name = "import-easyconfig",
        .summary = "Convert an EasyBuild easyconfig into a recipe, without running it",
        .example = "wheelsmith import-easyconfig PyTorch-2.9.1-foss-2025b-CUDA-12.9.1.eb -o wheelsmith.toml"};
  }

  void declare(CLI::App& parser) override {
    add_text(parser, "FILE", "", file_, "An easyconfig");
    output_.declare(parser);
  }

  int run(const Context& context) override {
    if (file_.empty()) fail("name the easyconfig to convert");
    const importers::ImportedRecipe imported = importers::import_easyconfig(
        file_, any_python(context), fs::path(output_.file).parent_path(), context.policy.config);
    output_.write(
        "# project.name must be the wheel's. Dependencies are EasyBuild's modules: load them, or choose\n"
        "# other providers.\n" +
            to_toml(imported.document),
        imported.left_out, context);
    return exit_passed;
  }

 private:
  std::string file_;
  ConversionOutput output_;
};

}  // namespace

std::unique_ptr<Command> import_easyconfig_command() { return std::make_unique<ImportEasyconfig>(); }

}  // namespace wheelsmith::cli
