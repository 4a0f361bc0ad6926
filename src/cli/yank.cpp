#include "base/error.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"
#include "pep/name.hpp"
#include "publish/selection.hpp"
#include "publish/static_index.hpp"

namespace wheelsmith::cli {
namespace {

class Yank : public Command {
 public:
  About about() const override {
    return {.name = "yank",
            .summary = "Mark a version in a static index, so that installers take it only if it is pinned",
            .example = "wheelsmith yank frame 2.1.0+cu130 --from index --reason 'wrong results on sm_90'"};
  }

  void declare(Options& options) override {
    options.text("PROJECT", "", project_, "The project's name");
    options.text("VERSION", "", version_, "Without a local part, all of its variants");
    options.text("--from", "DIR", index_, "A static index: a folder or s3://BUCKET/PREFIX");
    options.text("--reason", "TEXT", reason_, "The reason that installers show");
    options.flag("--undo", undo_, "Take the mark away");
  }

  int run(const Context& context) override {
    if (version_.empty() || index_.empty())
      fail("name the project, the version, and the index to yank it --from");
    publish::StaticIndex index(publish::open_storage(index_, context.console), context.console);
    const auto files = files_of_versions(index.list(pep::canonical_name(project_)), {version_}, index.name());
    index.yank(files, undo_ ? std::nullopt : std::optional(reason_));
    for (const publish::Listed& file : files)
      context.console.print(fmt("{} {}\n", undo_ ? "restored" : "yanked", printable(file.file_name)));
    return exit_passed;
  }

 private:
  std::string project_;
  std::string version_;
  std::string index_;
  std::string reason_;
  bool undo_ = false;
};

}  // namespace

std::unique_ptr<Command> yank_command() { return std::make_unique<Yank>(); }

}  // namespace wheelsmith::cli
