#include "cli/release_options.hpp"
#include "cli/wheel_arguments.hpp"

namespace wheelsmith::cli {
namespace {

class Publish : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_list(parser, "WHEEL", "", wheels_, "Wheels and source distributions, or folders of them");
    add_text(parser, "--lock", "FILE", lock_file_,
             "With -r: take the newest releases of frameworks from this lock");
    release_.declare(parser);
  }

  int run(const Context& context) override {
    if (!lock_file_.empty()) release_.hold_to(pipeline::Lock::read(lock_file_));
    return release_.release(find_inputs(wheels_, Takes::WheelsAndSdists, context), {},
                            *release_.open(context), context);
  }

 private:
  Strings wheels_;
  std::string lock_file_;
  ReleaseOptions release_;
};

const Registration<Publish> publish_command(
    {.name = "publish",
     .summary = "Audit wheels as a release, then add them to a static index or upload them",
     .example = "wheelsmith publish wheelhouse --to s3://wheels/staging -r wheelsmith.toml"});

}  // namespace
}  // namespace wheelsmith::cli
