#include "base/error.hpp"
#include "base/toml.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"
#include "importers/easyconfig_import.hpp"

namespace wheelsmith::cli {
namespace {

class ImportEasyconfig : public Command {
 public:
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

const Registration<ImportEasyconfig> import_easyconfig_command(
    {.name = "import-easyconfig",
     .summary = "Convert an EasyBuild easyconfig into a recipe, without running it",
     .example = "wheelsmith import-easyconfig PyTorch-2.9.1-foss-2025b-CUDA-12.9.1.eb -o wheelsmith.toml"});

}  // namespace
}  // namespace wheelsmith::cli
