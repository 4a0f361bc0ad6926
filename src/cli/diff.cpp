#include "base/error.hpp"
#include "cli/command.hpp"
#include "cli/wheel_arguments.hpp"
#include "pipeline/indexed_wheels.hpp"
#include "report/diff_report.hpp"
#include "wheel/known_members.hpp"

namespace wheelsmith::cli {
namespace {

class Diff : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_text(parser, "OLD", "", older_,
             "A wheel, a folder of wheels, NAME==VERSION, or an index, from which the last release before "
             "NEW is taken");
    add_text(parser, "NEW", "", newer_, "A wheel, a folder of wheels, or NAME==VERSION");
    add_text(
        parser, "--from", "INDEX", index_,
        "The index that has NAME==VERSION: a folder, s3://BUCKET/PREFIX, or the address of a simple index");
    add_list(parser, "--with", "WHEEL", downstream_,
             "A downstream wheel, or a folder of them, to check for needing a removed export");
    add_choice(parser, "--format", {"text", "json", "markdown", "html"}, format_, "How to print the report");
  }

  int run(const Context& context) override {
    if (newer_.empty()) fail("name the old wheels and the new ones");
    if (!index_.empty() && std::ranges::none_of(Strings{older_, newer_}, is_release) &&
        std::ranges::none_of(downstream_, is_release))
      fail("--from is for releases that are named as NAME==VERSION");
    if (!is_release(newer_) && pipeline::is_index(newer_))
      fail("NEW cannot be a whole index; name a release as NAME==VERSION, and the index with --from");
    const compare::Sources newer = wheels_of(newer_, context);
    const compare::Sources older =
        is_release(older_) ? wheels_of(older_, context) : find_earlier_wheels({older_}, newer, context);
    compare::Sources downstream;
    for (const std::string& argument : downstream_) append(downstream, wheels_of(argument, context));

    // A pair is up to four files, with the shared libraries of both sides.
    wheel::KnownMembers known(4);
    const compare::Difference difference = compare::difference(
        older, newer, downstream,
        {.policy = context.policy, .jobs = context.jobs, .progress = &context.console, .known = &known});
    Console& console = context.console;
    if (format_ == "text") console.print(report::diff_text(difference, console.style()));
    if (format_ == "markdown") console.print(report::diff_markdown(difference));
    if (format_ == "html") console.print(report::diff_html(difference));
    if (format_ == "json")
      report::write_diff_json(difference, [&](std::string_view text) { console.print(text); });
    return exit_passed;
  }

 private:
  static bool is_release(const std::string& argument) {
    return argument.contains("==") && !argument.contains('/') && !fs::exists(argument);
  }

  compare::Sources wheels_of(const std::string& argument, const Context& context) const {
    if (!is_release(argument)) return sources_on_disk(find_wheels({argument}), context);
    if (index_.empty()) fail("say with --from which index has {}; there is no default index", argument);
    return pipeline::WheelIndex(index_, context.cache, context.console).release(argument);
  }

  std::string older_;
  std::string newer_;
  std::string index_;
  Strings downstream_;
  std::string format_ = "text";
};

const Registration<Diff> diff_command(
    {.name = "diff",
     .summary = "Show what changed between two wheels or releases, down to their GPU kernels",
     .example = "wheelsmith diff frame==2.0.0 wheelhouse --from ./release --format markdown"});

}  // namespace
}  // namespace wheelsmith::cli
