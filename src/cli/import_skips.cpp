#include "base/error.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"
#include "importers/skip_import.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {
namespace {

Paths files_in(const Strings& arguments) {
  Paths files;
  for (const std::string& argument : arguments) {
    Paths found = {argument};
    if (sys::is_folder(argument)) {
      found = sys::list_folder(argument, "generic.py");
      append(found, sys::list_folder(argument, "*_[0-9]*.[0-9]*.py"));
    }
    if (found.empty()) fail("{}: this folder has neither generic.py nor any NAME_X.Y.py", argument);
    append(files, found);
  }
  return files;
}

class ImportSkips : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_list(parser, "FILE", "", files_, "generic.py and NAME_X.Y.py, or their folder");
    output_.declare(parser);
  }

  int run(const Context& context) override {
    const importers::ImportedSkips imported =
        importers::import_skips(files_in(files_), any_python(context), context.policy.gpus);
    std::string text =
        "# Names now match whole and in their own file only. `wheelsmith test` lists those that match "
        "nothing.\nschema = 1\n";
    for (const recipe::Skip& skip : imported.skips) text += "\n" + skip.text();
    output_.write(text, imported.left_out, context);
    context.console.say(fmt("converted {}", count_of(imported.skips.size(), "skip")));
    return exit_passed;
  }

 private:
  Strings files_;
  ConversionOutput output_;
};

const Registration<ImportSkips> import_skips_command(
    {.name = "import-skips",
     .summary = "Convert TheRock's skip files into one skip list, without running them",
     .example = "wheelsmith import-skips skip_tests/ -o skips.toml"});

}  // namespace
}  // namespace wheelsmith::cli
