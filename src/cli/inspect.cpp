#include "audit/audit.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "cli/wheel_arguments.hpp"
#include "report/inspection.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::cli {
namespace {

class Inspect : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_text(parser, "WHEEL", "", wheel_, "A wheel");
    add_list(parser, "--with", "WHEEL", with_,
             "A dependency, or a folder of them, to resolve libraries against");
    add_choice(parser, "--format", {"text", "json"}, format_, "How to print the facts");
  }

  int run(const Context& context) override {
    if (wheel_.empty()) fail("name the wheel to inspect");
    const auto read = [&](const fs::path& wheel) {
      return audit::read_reference(wheel, context.policy, context.jobs);
    };
    compare::OpenWheel opened = {.file = sys::File::open(wheel_), .facts = read(wheel_)};
    opened.facts.sha256 = sys::sha256_of(opened.file);
    const compare::Reader reader = {
        .policy = context.policy, .jobs = context.jobs, .progress = &context.console};
    const std::vector<wheel::Facts> dependencies =
        mapped(with_shared_libraries(find_wheels(with_), wheel_, context), read);
    const audit::Options nothing_expected;
    const Value inspection = report::inspection_json(
        audit::Subject(opened.facts, nothing_expected, context.policy,
                       mapped(dependencies, [](const wheel::Facts& it) { return &it; })),
        compare::KernelReader(reader).read({{&opened}}).front());
    context.console.print(format_ == "json" ? to_json(inspection)
                                            : report::inspection_text(inspection, context.console.style()));
    return exit_passed;
  }

 private:
  std::string wheel_;
  Strings with_;
  std::string format_ = "text";
};

const Registration<Inspect> inspect_command(
    {.name = "inspect",
     .summary = "Show a wheel's tag, libraries, GPU code, kernels and sizes, without judging",
     .example = "wheelsmith inspect dist/frame-1.0-cp312-cp312-manylinux_2_28_x86_64.whl"});

}  // namespace
}  // namespace wheelsmith::cli
