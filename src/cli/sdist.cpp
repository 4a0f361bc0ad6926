#include <CLI/CLI.hpp>

#include "pipeline/sdist.hpp"

#include "base/error.hpp"
#include "base/wording.hpp"
#include "cli/matrix_options.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {
namespace {

class Sdist : public Command {
 public:
  void declare(CLI::App& parser) override {
    matrix_.recipe.declare(parser);
    matrix_.recipe.declare_rocm(parser);
    add_text(parser, "--lock", "FILE", matrix_.lock_file,
             "Use the versions in this file, which `wheelsmith lock` wrote");
    add_list(parser, "--with", "WHEEL", with_,
             "Wheels of a project that this one builds on, or a folder of them");
    add_text(parser, "-w,--wheel-dir", "DIR", output_folder_,
             "Where it goes if it passes (default: wheelhouse)");
    parser.add_flag("--no-network", no_network_, "Cut the network while the backend runs");
    parser.add_flag("-v,--verbose", verbose_, "Show the backend's output as it comes");
    fetch_options_.declare(parser);
  }

  int run(const Context& context) override {
    if (fs::exists(output_folder_) && !sys::is_folder(output_folder_))
      fail("-w {}: this is not a folder", output_folder_);
    if (matrix_.resolve(context, nullptr).cells.front().is_nightly())
      fail("{} is a nightly's lock, and a source distribution keeps the version of its sources",
           matrix_.lock_file);
    const sys::FileLock in_use = context.cache.hold();
    const toolchain::Provisioner provisioner(fetch_options_.fetcher(context), context.policy);
    const MatrixOptions::Matrix matrix = matrix_.resolve(context, &provisioner);
    if (verbose_) context.console.stream_logs();
    pipeline::Request request = matrix_.request_for(matrix, with_, no_network_, context);
    request.output_folder = output_folder_;
    request.timestamp = source_date_epoch();
    const pipeline::SdistResult result = pipeline::make_sdist(request, provisioner);
    for (const std::string& warning : result.warnings) context.console.say("warning: " + warning);
    context.console.say(fmt("{} builds from it, with the settings of {}", result.wheel, result.cell));
    context.console.print(printable(result.sdist.native()) + "\n");
    return exit_passed;
  }

 private:
  MatrixOptions matrix_;
  Strings with_;
  std::string output_folder_ = "wheelhouse";
  bool no_network_ = false;
  bool verbose_ = false;
  FetchOptions fetch_options_;
};

const Registration<Sdist> sdist_command(
    {.name = "sdist",
     .summary = "Build the source distribution, and prove that a wheel builds from it",
     .example = "wheelsmith sdist --python 3.12"});

}  // namespace
}  // namespace wheelsmith::cli
