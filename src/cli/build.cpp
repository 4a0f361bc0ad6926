#include "base/json.hpp"
#include "cli/command.hpp"
#include "cli/test_reports.hpp"
#include "pipeline/summary.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {
namespace {

using pipeline::CellResult;
using pipeline::stage_names;

pipeline::Stage stage_named(const std::string& name) {
  return static_cast<pipeline::Stage>(std::ranges::find(stage_names, name) - stage_names.begin());
}

int exit_code_for(const std::vector<CellResult>& results) {
  if (find_by(results, &CellResult::status, CellResult::Status::Error)) return exit_error;
  return std::ranges::all_of(results, &CellResult::ok) ? exit_passed : exit_failed;
}

class Build : public Command {
 public:
  About about() const override {
    return {.name = "build",
            .summary = "Compile, repair, audit and test a wheel for each cell",
            .example = "wheelsmith build -r example --arch gfx950"};
  }

  void declare(Options& options) override {
    const Strings stages(stage_names.begin(), stage_names.end());
    recipe_.declare(options);
    options.text("-w,--wheel-dir", "DIR", output_folder_, "Where wheels that pass go (default: wheelhouse)");
    options.choice("--from", stages, from_,
                   "Run again from this stage, with the earlier ones as they last were");
    options.choice("--until", stages, until_, "Stop after this stage");
    supply_.declare(options);
    reports_.declare(options);
    options.choice("--format", {"text", "json"}, format_, "How to print the summary");
  }

  int run(const Context& context) override {
    const sys::FileLock in_use = context.cache.hold();
    const recipe::Recipe recipe = recipe_.load(context);
    pipeline::Request request = {.recipe_file = recipe.file,
                                 .cells = recipe::plan(recipe, recipe_.selection, context.policy),
                                 .output_folder = output_folder_,
                                 .until = stage_named(until_),
                                 .timestamp = source_date_epoch(),
                                 .jobs = context.jobs};
    if (!from_.empty()) request.from = stage_named(from_);
    if (request.from > request.until) fail("--from {} comes after --until {}", from_, until_);
    reports_.require_writable();
    if (fs::exists(output_folder_) && !sys::is_folder(output_folder_))
      fail("-w {}: this is not a folder", output_folder_);
    if (recipe.uses_shipped_files) context.cache.unpack_shipped_files();

    const toolchain::Provider provider(supply_.supply(context), context.policy);
    const std::vector<CellResult> results = pipeline::build(request, provider);
    reports_.write(test_results_of(results));
    context.console.print(format_ == "json" ? to_json(summary_json(results))
                                            : summary_text(results, context.console.style()));
    return exit_code_for(results);
  }

 private:
  RecipeOptions recipe_;
  std::string output_folder_ = "wheelhouse";
  std::string from_;
  std::string until_ = "test";
  SupplyOptions supply_;
  TestReports reports_;
  std::string format_ = "text";
};

}  // namespace

std::unique_ptr<Command> build_command() { return std::make_unique<Build>(); }

}  // namespace wheelsmith::cli
