#include <CLI/CLI.hpp>

#include "pipeline/lockfile.hpp"

#include "base/calendar.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"
#include "pipeline/cell_setup.hpp"

namespace wheelsmith::cli {
namespace {

class LockCommand : public Command {
 public:
  void declare(CLI::App& parser) override {
    recipe_.declare(parser);
    recipe_.declare_rocm(parser);
    parser.add_flag("--nightly", nightly_, "Lock today's nightly version");
    add_text(parser, "-o,--output", "FILE", output_, "Where the lock goes (default: wheelsmith.lock)");
    fetch_options_.declare(parser);
  }

  int run(const Context& context) override {
    const sys::FileLock in_use = context.cache.hold();
    const recipe::Recipe recipe = recipe_.load(context);
    const toolchain::Provisioner provisioner(fetch_options_.fetcher(context), context.policy);
    pipeline::Lock lock = pipeline::Lock::of_sources(
        recipe, recipe_.selection, nightly_, source_date_epoch().value_or(seconds_now()), provisioner);
    const std::vector<recipe::Cell> cells = lock.plan(recipe, recipe_.selection, context.policy);
    lock.add_tools(cells, provisioner);
    compile::Snapshots snapshots(context.cache,
                                 paths_to_avoid(pipeline::Request{.recipe_file = recipe.file,
                                                                  .output_folder = "wheelhouse",
                                                                  .not_sources = {output_}},
                                                provisioner));
    lock.add_folders(cells, snapshots);
    sys::write_file(output_, lock.text());
    context.cache.note_report(output_);
    context.console.say(fmt("locked {}{}", count_of(cells.size(), "cell"),
                            cells.front().version.empty() ? "" : " at version " + cells.front().version));
    context.console.print(output_ + "\n");
    return exit_passed;
  }

 private:
  RecipeOptions recipe_;
  FetchOptions fetch_options_;
  bool nightly_ = false;
  std::string output_ = "wheelsmith.lock";
};

const Registration<LockCommand> lock_command(
    {.name = "lock",
     .summary = "Record the commit, date, version, tools and packages of a build in one file",
     .example = "wheelsmith lock -r example --nightly -o nightly.lock"});

}  // namespace
}  // namespace wheelsmith::cli
