#include <CLI/CLI.hpp>

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"
#include "pep/name.hpp"
#include "pipeline/related_files.hpp"
#include "publish/selection.hpp"
#include "publish/static_index.hpp"

namespace wheelsmith::cli {
namespace {

class Prune : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_text(parser, "INDEX", "", index_, "A folder or s3://BUCKET/PREFIX");
    add_number(parser, "--keep", "N", newest_, {1, 10000},
               "Keep the nightlies of the N newest dates, in each channel");
    add_number(parser, "--keep-days", "DAYS", days_, {1, 10000}, "Keep those that are no older than this");
    add_list(parser, "--project", "NAME", projects_, "Only this project (default: all)");
    parser.add_flag("--dry-run", dry_run_, "Show what would be removed");
  }

  int run(const Context& context) override {
    const publish::Retention retention = {.newest = newest_.value_or(0), .days = days_.value_or(0)};
    if (index_.empty() || retention.newest + retention.days == 0)
      fail("name the index, and what to keep with --keep or --keep-days");
    publish::StaticIndex index(publish::open_storage(index_, context.console), context.console);
    const Strings known = index.projects();
    if (known.empty()) fail("there is no index at {}", index.name());
    Strings projects = projects_.empty() ? known : mapped(projects_, pep::canonical_name);
    // Shared libraries come last, when it is known which wheels stay.
    std::ranges::stable_partition(
        projects, [](const std::string& it) { return pep::WheelName::project_split_into(it).empty(); });
    for (const std::string& project : projects) {
      if (!contains(known, project))
        fail("{} has no project '{}'; {}", index.name(), project, suggest(project, known));
      if (!dry_run_) index.finish_removals(project);
      auto old = old_nightlies(index.list(project), retention, seconds_now());
      if (const std::string dependent = pep::WheelName::project_split_into(project);
          contains(known, dependent)) {
        const auto dependents = index.list(dependent);
        const auto going = contains(projects, dependent) ? old_nightlies(dependents, retention, seconds_now())
                                                         : std::vector<publish::Listed>();
        std::erase_if(old, [&](const publish::Listed& file) {
          return pipeline::users_of_libraries(file, dependents).size() >
                 pipeline::users_of_libraries(file, going).size();
        });
      }
      if (!dry_run_) index.remove(old);
      for (const publish::Listed& file : old)
        context.console.print(
            fmt("{} {}\n", dry_run_ ? "would remove" : "removed", printable(file.file_name)));
    }
    return exit_passed;
  }

 private:
  std::string index_;
  std::optional<unsigned> newest_;
  std::optional<unsigned> days_;
  Strings projects_;
  bool dry_run_ = false;
};

const Registration<Prune> prune_command({.name = "prune",
                                         .summary = "Remove old nightlies from a static index",
                                         .example = "wheelsmith prune s3://wheels/nightly --keep 30"});

}  // namespace
}  // namespace wheelsmith::cli
