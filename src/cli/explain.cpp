#include "base/error.hpp"
#include "cli/command.hpp"
#include "report/manual.hpp"

namespace wheelsmith::cli {
namespace {

class Explain : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_text(parser, "CHECK", "", selector_, "A check or a family");
    add_choice(parser, "--format", {"text", "markdown"}, format_,
               "markdown gives the manual of all checks as one page");
  }

  int run(const Context& context) override {
    if (format_ == "markdown") {
      context.console.print(report::checks_markdown());
    } else if (selector_.empty()) {
      context.console.print(report::checks_text(context.console.style()));
    } else {
      const audit::Options options = {{.select = {selector_}}};
      options.validate();
      Strings manuals;
      for (const audit::Validator& validator : audit::validators()) {
        if (options.runs(validator.id))
          manuals.push_back(report::manual_text(validator, context.console.style()));
      }
      context.console.print(join(manuals, "\n"));
    }
    return exit_passed;
  }

 private:
  std::string selector_;
  std::string format_ = "text";
};

const Registration<Explain> explain_command({.name = "explain",
                                             .summary = "Print the manual of a check, or list all checks",
                                             .example = "wheelsmith explain gpu/code-missing"});

}  // namespace
}  // namespace wheelsmith::cli
