#include "base/wording.hpp"
#include "cli/matrix_options.hpp"
#include "pipeline/cell_setup.hpp"

namespace wheelsmith::cli {
namespace {

class Shell : public Command {
 public:
  void declare(CLI::App& parser) override {
    matrix_.declare(parser);
    add_list(parser, "--with", "WHEEL", with_, "As for the build");
    add_text(parser, "-c,--command", "COMMAND", command_, "Run this there, in place of $SHELL");
    fetch_options_.declare(parser);
  }

  int run(const Context& context) override {
    const sys::FileLock in_use = context.cache.hold();
    const toolchain::Provisioner provisioner(fetch_options_.fetcher(context), context.policy);
    const MatrixOptions::Matrix matrix = matrix_.resolve(context, &provisioner);
    if (matrix.cells.size() != 1)
      fail("choose one cell with --cell: {}", abridged(mapped(matrix.cells, &recipe::Cell::id)));
    sys::Command shell = pipeline::open_tree(matrix_.request_for(matrix, with_, false, context), provisioner);
    const std::string own = sys::variable("SHELL");
    shell.argv =
        command_.empty() ? Strings{own.empty() ? "/bin/sh" : own} : Strings{"/bin/sh", "-c", command_};
    shell.environment.try_emplace("TERM", sys::variable("TERM"));
    context.console.say(
        fmt("this is {}. `wheelsmith build --cell {} --from compile` goes on with the tree as you leave it",
            shell.folder, matrix.cells.front().id));
    return sys::run_in_terminal(shell);
  }

 private:
  MatrixOptions matrix_;
  FetchOptions fetch_options_;
  std::string command_;
  Strings with_;
};

const Registration<Shell> shell_command(
    {.name = "shell",
     .summary = "Open a cell's build tree, with the environment that the build has",
     .example = "wheelsmith shell -r example --cell gfx950-cp312"});

}  // namespace
}  // namespace wheelsmith::cli
