#include "audit/audit.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/wheel_arguments.hpp"
#include "report/audit_report.hpp"
#include "store/manifest.hpp"

namespace wheelsmith::cli {
namespace {

class Audit : public Command {
 public:
  About about() const override {
    return {.name = "audit",
            .summary = "Check wheels before they are published",
            .example = "wheelsmith audit wheelhouse --arch gfx950 --strict"};
  }

  void declare(Options& options) override {
    options.list("WHEEL", "", wheels_, "Wheels, or folders of them");
    options.list("--arch", "ARCH", recipe_.selection.archs, "GPU targets that each wheel must serve");
    options.list("--external", "GLOB", external_, "A library that the user's machine provides");
    options.list("--select", "CHECK", select_, "Run only this check or family");
    options.list("--ignore", "CHECK", ignore_, "Skip this check or family");
    options.flag("--strict", strict_, "Fail on warnings too");
    options.text("-r,--recipe", "RECIPE", recipe_.name,
                 "Take targets, settings and waivers from this recipe, not the manifest");
    options.choice("--format", {"text", "json"}, format_, "How to print the report");
  }

  int run(const Session& session) override {
    const auto inputs = mapped(find_wheels(wheels_), [&](const fs::path& wheel) {
      return audit::Input{.wheel = wheel, .options = options_for(wheel, session)};
    });
    const audit::Result result = audit::audit(inputs, session.policy, session.jobs);
    session.console.print(format_ == "json" ? to_json(report::audit_json(result))
                                            : report::audit_text(result, session.console.style()));
    return result.ok ? exit_passed : exit_failed;
  }

 private:
  /// The recipe or else the manifest, and then the command line.
  audit::Options options_for(const fs::path& wheel, const Session& session) const {
    audit::Options options =
        recipe_.name.empty() ? audit::Options::from_manifest(store::read_manifest(wheel), session.policy.gpus)
                             : audit::Options::for_cell(cell_for_wheel(wheel, recipe_, session));
    if (recipe_.name.empty() && !recipe_.selection.archs.empty())
      options.archs = session.policy.gpus.parse_archs(recipe_.selection.archs);
    if (!select_.empty()) options.select = split_commas(select_);
    append(options.ignore, split_commas(ignore_));
    append(options.external, external_);
    options.strict = options.strict || strict_;
    return options;
  }

  Strings wheels_;
  RecipeOptions recipe_;
  Strings external_;
  Strings select_;
  Strings ignore_;
  bool strict_ = false;
  std::string format_ = "text";
};

}  // namespace

std::unique_ptr<Command> audit_command() { return std::make_unique<Audit>(); }

}  // namespace wheelsmith::cli
