#include "audit/wheel_summary.hpp"
#include "base/error.hpp"
#include "cli/derived_wheels.hpp"

namespace wheelsmith::cli {
namespace {

class Split : public Command {
 public:
  void declare(CLI::App& parser) override {
    wheels_.declare(parser, "The wheels for all Pythons, or folders of them");
  }

  int run(const Context& context) override {
    std::map<std::string, Paths> variants;
    for (const fs::path& wheel : wheels_.inputs(context)) {
      const auto name = pep::WheelName::try_parse(wheel.filename().native());
      variants[name ? fmt("{} {} {} {}", name->project(), name->version.text(), name->label,
                          compare::system_of(*name, context.policy.platforms))
                    : wheel.native()]
          .push_back(wheel);
    }
    repair::Deriver deriver = wheels_.deriver(context);
    for (const auto& variant : variants) {
      wheels_.attempt(context, [&] {
        const auto originals =
            mapped(variant.second, [&](const fs::path& wheel) { return deriver.read(wheel); });
        deriver.split(mapped(originals, [](const repair::Original& original) { return &original; }));
      });
    }
    return wheels_.exit_code();
  }

 private:
  DerivedWheels wheels_;
};

const Registration<Split> split_command(
    {.name = "split",
     .summary = "Move the libraries that a variant's wheels share into one NAME-libs wheel, which each then "
                "requires",
     .example = "wheelsmith split wheelhouse -w split"});

}  // namespace
}  // namespace wheelsmith::cli
