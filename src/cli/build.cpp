#include <CLI/CLI.hpp>

#include "pipeline/build.hpp"

#include <cstdlib>

#include "cli/long_build_options.hpp"
#include "cli/matrix_options.hpp"
#include "cli/test_reports.hpp"
#include "cli/wheel_arguments.hpp"
#include "pipeline/container.hpp"
#include "pipeline/slurm.hpp"
#include "pipeline/summary.hpp"
#include "report/plan_report.hpp"
#include "sys/deadline.hpp"

namespace wheelsmith::cli {
namespace {

using pipeline::CellResult;
using pipeline::stage_named;

int exit_code_for(const std::vector<CellResult>& results) {
  if (find_by(results, &CellResult::status, CellResult::Status::Error)) return exit_error;
  // A script repeats the command after a deadline, which would not mend a failure.
  if (find_by(results, &CellResult::status, CellResult::Status::Failed)) return exit_failed;
  return std::ranges::all_of(results, &CellResult::ok) ? exit_passed : exit_deadline;
}

class Build : public Command {
 public:
  void declare(CLI::App& parser) override {
    const Strings stages = {"compile", "repair", "audit", "test"};
    matrix_.declare(parser);
    matrix_.declare_missing_from(parser);
    add_list(parser, "--with", "WHEEL", with_,
             "Wheels of a project that this one builds on, or a folder of them");
    add_text(parser, "-w,--wheel-dir", "DIR", output_folder_,
             "Where wheels that pass go (default: wheelhouse)");
    add_choice(parser, "--from", stages, from_,
               "Run again from this stage, reusing the results of earlier stages");
    add_choice(parser, "--until", stages, until_, "Stop after this stage");
    add_choice(parser, "--executor", {"local", "slurm"}, executor_, "Where the cells run");
    add_text(parser, "--container", "IMAGE", image_, "Run each cell in this image, through podman or docker");
    parser.add_flag("--no-network", no_network_, "Cut the network while the steps and the backend run");
    parser.add_flag("-v,--verbose", verbose_, "Show the output of the cells as it comes");
    long_build_.declare(parser);
    fetch_options_.declare(parser);
    reports_.declare(parser);
    add_choice(parser, "--format", {"text", "json"}, format_, "How to print the summary");
  }

  int run(const Context& context) override {
    if (!from_.empty() && stage_named(from_) > stage_named(until_))
      fail("--from {} comes after --until {}", from_, until_);
    if (fs::exists(output_folder_) && !sys::is_folder(output_folder_))
      fail("-w {}: this is not a folder", output_folder_);
    reports_.require_writable();
    long_build_.start(executor_ != "local" || !image_.empty(), context.console);
    // A bad recipe must leave no trace. A nightly's cells are known only once its sources are fetched.
    if (!matrix_.nightly)
      pipeline::check_cells(matrix_.resolve(context, nullptr).cells, context.cache, context.policy);
    const sys::FileLock in_use = context.cache.hold();
    const toolchain::Provisioner provisioner(fetch_options_.fetcher(context), context.policy);
    MatrixOptions::Matrix matrix = matrix_.resolve(context, &provisioner);
    matrix_.leave_out_published(matrix, context);
    if (matrix.lock) setenv("SOURCE_DATE_EPOCH", std::to_string(matrix.lock->time()).c_str(), 1);
    pipeline::Request request = matrix_.request_for(matrix, with_, no_network_, context);
    request.output_folder = output_folder_;
    append(request.not_sources, reports_.files());
    request.until = stage_named(until_);
    request.timestamp = source_date_epoch();
    if (!from_.empty()) request.from = stage_named(from_);
    long_build_.apply_to(request);
    if (request.shard && request.from) fail("--shard always compiles from the sources, and takes no --from");
    for (const std::string& warning : pipeline::check_cells(request.cells, context.cache, context.policy))
      context.console.say("warning: " + warning);
    for (const recipe::LeftOut& group : matrix.left_out) context.console.say(report::left_out_text(group));
    if (verbose_) context.console.stream_logs();

    std::vector<CellResult> results;
    try {
      if (!request.cells.empty()) results = execute(request, matrix, provisioner, context);
    } catch (const Interrupted&) {
      if (!sys::has_deadline_come()) throw;
      for (const recipe::Cell& cell : request.cells)
        results.push_back({.id = cell.id,
                           .status = CellResult::Status::Stopped,
                           .stage = pipeline::Stage::Job,
                           .cause = Cause::Timeout});
    }
    const sys::DeadlineGrace to_report;
    long_build_.finish(context.console);
    reports_.write(test_results_of(results), context.cache);
    context.console.print(format_ == "json" ? to_json(summary_json(results))
                                            : summary_text(results, context.console.style()));
    return exit_code_for(results);
  }

 private:
  std::vector<CellResult> execute(const pipeline::Request& request, const MatrixOptions::Matrix& matrix,
                                  const toolchain::Provisioner& provisioner, const Context& context) const {
    if (executor_ == "local" && image_.empty()) return pipeline::build(request, provisioner);
    fs::path lock_file = matrix_.lock_file;
    if (matrix.lock && lock_file.empty()) {
      lock_file = executor_ == "slurm" ? slurm_folder(request) / "nightly.lock"
                                       : request.output_folder / ".nightly.lock";
      sys::write_file(lock_file, matrix.lock->text());
    }
    Strings command = command_for_one_cell(lock_file, context);
    if (executor_ == "slurm") {
      if (!image_.empty()) command.push_back("--container=" + image_);
      // A container has a cache of its own, so only its job can tell what is unchanged.
      return build_on_slurm(request,
                            image_.empty() && !request.shard ? deliver_unchanged(request, provisioner)
                                                             : std::vector<CellResult>(),
                            command, provisioner);
    }
    Paths inputs = {lock_file, fetch_options_.sources_folder, context.policy.config.overrides()};
    append(inputs, with_);
    for (const fs::path& file : matrix.recipe.files) inputs.push_back(file.parent_path());
    return build_in_containers(request, {.image = image_, .command = command, .inputs = inputs},
                               provisioner.fetcher());
  }

  /// This command again, but for the cells.
  Strings command_for_one_cell(const std::string& lock_file, const Context& context) const {
    Strings argv = {sys::own_program(), "build", "--wheel-dir", output_folder_, "--until", until_};
    append(argv, long_build_.for_a_job());
    if (no_network_) argv.emplace_back("--no-network");
    if (fetch_options_.offline) argv.emplace_back("--offline");
    for (const std::string& against : matrix_.recipe.selection.against)
      argv.push_back("--against=" + against);
    for (const std::string& wheels : with_) argv.push_back("--with=" + wheels);
    for (const auto& [option, value] : {std::pair("--recipe", matrix_.recipe.name),
                                        {"--lock", lock_file},
                                        {"--from", from_},
                                        {"--rocm", matrix_.recipe.selection.rocm.source},
                                        {"--rocm-index", matrix_.recipe.selection.rocm.index},
                                        {"--rocm-tarball", matrix_.recipe.selection.rocm.tarball},
                                        {"--sources", fetch_options_.sources_folder},
                                        {"--config-dir", context.policy.config.overrides()}}) {
      if (!value.empty()) argv.push_back(fmt("{}={}", option, value));
    }
    return argv;
  }

  MatrixOptions matrix_;
  LongBuildOptions long_build_;
  std::string output_folder_ = "wheelhouse";
  std::string from_;
  Strings with_;
  std::string until_ = "test";
  std::string executor_ = "local";
  std::string image_;
  bool no_network_ = false;
  bool verbose_ = false;
  FetchOptions fetch_options_;
  TestReports reports_;
  std::string format_ = "text";
};

const Registration<Build> build_command({.name = "build",
                                         .summary = "Compile, repair, audit and test a wheel for each cell",
                                         .example = "wheelsmith build -r example --arch gfx950"});

}  // namespace
}  // namespace wheelsmith::cli
