#include "repair/repair.hpp"

#include "base/error.hpp"
#include "cli/command.hpp"
#include "cli/wheel_arguments.hpp"
#include "sys/host.hpp"

namespace wheelsmith::cli {
namespace {

using Tagging = repair::Request::Tagging;

class Repair : public Command {
 public:
  About about() const override {
    return {.name = "repair",
            .summary = "Bundle a wheel's libraries and give it the manylinux tag that it earns",
            .example = "wheelsmith repair dist/*.whl -w wheelhouse --plat manylinux_2_28_x86_64"};
  }

  void declare(Options& options) override {
    options.list("WHEEL", "", wheels_, "Wheels, or folders of them");
    options.text("-w,--wheel-dir", "DIR", output_folder_, "Where repaired wheels go (default: wheelhouse)");
    options.text("--plat", "TAG", platform_,
                 "The platform that the wheel must reach (default: $AUDITWHEEL_PLAT, else auto)");
    options.flag("--only-plat", only_platform_, "Do not add a more portable tag than --plat");
    options.list("--exclude", "GLOB", exclude_, "A library to leave to the user's machine");
    options.text("-r,--recipe", "RECIPE", recipe_name_, "Take the [repair] settings from this recipe");
  }

  int run(const Context& context) override {
    int exit_code = exit_passed;
    for (const fs::path& wheel : find_wheels(wheels_)) {
      try {
        const repair::Result result =
            repair::repair(request_for(wheel, context), context.policy, context.cache, context.console);
        for (const std::string& note : result.notes) context.console.say(note);
        for (const repair::BundledLibrary& library : result.bundled)
          context.console.say(fmt("bundled {} as {}", library.source, library.member));
        context.console.print(result.wheel.string() + "\n");
      } catch (const Rejected& error) {
        context.console.complain(error.what());
        exit_code = exit_failed;
      }
    }
    return exit_code;
  }

 private:
  repair::Request request_for(const fs::path& wheel, const Context& context) const {
    repair::Request request;
    if (!recipe_name_.empty()) request = {{cell_for_wheel(wheel, {.name = recipe_name_}, context).repair}};
    request.wheel = wheel;
    request.output_folder = output_folder_;
    if (!platform_.empty() && platform_ != "auto") {
      request.platform = platform_;
      request.tagging = only_platform_ ? Tagging::OnlyPlatform : Tagging::AlsoPlatform;
    }
    append(request.exclude, exclude_);
    append(request.library_paths, sys::split_paths(sys::variable("LD_LIBRARY_PATH")));
    request.timestamp = source_date_epoch();
    request.jobs = context.jobs;
    return request;
  }

  Strings wheels_;
  std::string output_folder_ = "wheelhouse";
  std::string platform_ = sys::variable("AUDITWHEEL_PLAT");
  bool only_platform_ = false;
  Strings exclude_;
  std::string recipe_name_;
};

}  // namespace

std::unique_ptr<Command> repair_command() { return std::make_unique<Repair>(); }

}  // namespace wheelsmith::cli
