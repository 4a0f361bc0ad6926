#include "base/error.hpp"
#include "base/json.hpp"
#include "cli/matrix_options.hpp"
#include "pipeline/build.hpp"
#include "pipeline/workflow_jobs.hpp"
#include "recipe/difference.hpp"
#include "report/plan_report.hpp"
#include "store/manifest.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {
namespace {

class Plan : public Command {
 public:
  void declare(CLI::App& parser) override {
    matrix_.declare(parser);
    matrix_.declare_missing_from(parser);
    add_text(parser, "--diff", "OTHER", other_, "Show what changes from that recipe to this one");
    add_choice(parser, "--format", {"text", "json", "github", "workflow"}, format_, "How to print the cells");
  }

  int run(const Context& context) override {
    if (!other_.empty()) return show_difference(context);
    MatrixOptions::Matrix matrix = matrix_.resolve(context, nullptr);
    matrix_.leave_out_published(matrix, context);
    const std::vector<recipe::Cell>& cells = matrix.cells;
    Strings warnings = pipeline::check_cells(cells, context.cache, context.policy);
    append(warnings, unmatched_overrides(matrix.recipe, matrix_.recipe.selection, context.policy));
    for (const std::string& warning : warnings) context.console.say("warning: " + warning);
    if (format_ == "json") {
      Value json = report::plan_json(cells, recipe::outputs_of(cells, context.policy.gpus), matrix.left_out);
      json.set("tasks", tasks_json(pipeline::plan_tasks(cells)));
      context.console.print(to_json(json));
    } else if (format_ == "workflow") {
      context.console.print(pipeline::workflow_matrices(cells, matrix.lock, context.policy.config));
    } else if (format_ == "github") {
      for (const recipe::LeftOut& group : matrix.left_out) context.console.say(report::left_out_text(group));
      context.console.print(to_json_line(report::plan_github(cells)) + "\n");
    } else {
      context.console.print(report::plan_text(cells, matrix.left_out, context.console.style()));
    }
    return exit_passed;
  }

 private:
  int show_difference(const Context& context) const {
    if (format_ != "text") fail("--diff prints only text");
    if (!matrix_.missing_from.empty()) fail("--diff does not go with --missing-from");
    const auto resolved = [&](const MatrixOptions& options) {
      const MatrixOptions::Matrix matrix = options.resolve(context, nullptr);
      return recipe::Matrix{.folder = sys::normal(matrix.recipe.file).parent_path(), .cells = matrix.cells};
    };
    MatrixOptions other = matrix_;
    other.recipe.name = other_;
    const std::string text = difference(resolved(other), resolved(matrix_));
    context.console.print(text.empty() ? "no difference\n" : store::without_credentials(text).text());
    return exit_passed;
  }

  MatrixOptions matrix_;
  std::string other_;
  std::string format_ = "text";
};

const Registration<Plan> plan_command(
    {.name = "plan",
     .summary = "Resolve a recipe's matrix and print it, without downloading anything",
     .example = "wheelsmith plan -r example --arch gfx950 --python 3.12,3.13"});

}  // namespace
}  // namespace wheelsmith::cli
