#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"
#include "pep/name.hpp"
#include "pipeline/related_files.hpp"
#include "publish/selection.hpp"
#include "publish/static_index.hpp"

namespace wheelsmith::cli {
namespace {

class Yank : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_text(parser, "PROJECT", "", project_, "The project's name");
    add_text(parser, "VERSION", "", version_, "Without a local part, all of its variants");
    add_text(parser, "--from", "DIR", index_, "A static index: a folder or s3://BUCKET/PREFIX");
    add_text(parser, "--reason", "TEXT", reason_, "The reason that installers show");
    parser.add_flag("--undo", undo_, "Undo the yank");
  }

  int run(const Context& context) override {
    if (version_.empty() || index_.empty())
      fail("name the project, the version, and the index to yank it --from");
    publish::StaticIndex index(publish::open_storage(index_, context.console), context.console);
    const std::string project = pep::canonical_name(project_);
    const auto all = index.list(project);
    const auto files =
        pipeline::with_derived_wheels(files_of_versions(all, {version_}, index.name()), all, index);
    index.yank(files, undo_ ? std::nullopt : std::optional(reason_));
    for (const publish::Listed& file : files)
      context.console.print(fmt("{} {}\n", undo_ ? "restored" : "yanked", printable(file.file_name)));
    if (const std::string dependent = pep::WheelName::project_split_into(project);
        !dependent.empty() && !undo_) {
      const auto is_required = [dependents = index.list(dependent)](const publish::Listed& file) {
        return !pipeline::users_of_libraries(file, dependents).empty();
      };
      if (std::ranges::any_of(files, is_required))
        context.console.say(fmt("warning: wheels of {} require these libraries; yank them too", dependent));
    }
    return exit_passed;
  }

 private:
  std::string project_;
  std::string version_;
  std::string index_;
  std::string reason_;
  bool undo_ = false;
};

const Registration<Yank> yank_command(
    {.name = "yank",
     .summary = "Mark a version in a static index, so that installers take it only if it is pinned",
     .example = "wheelsmith yank frame 2.1.0+cu130 --from index --reason 'wrong results on sm_90'"});

}  // namespace
}  // namespace wheelsmith::cli
