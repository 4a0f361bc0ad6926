#include "repair/repair.hpp"

#include <atomic>

#include "audit/audit.hpp"
#include "base/error.hpp"
#include "base/wording.hpp"
#include "cli/repair_options.hpp"
#include "cli/wheel_arguments.hpp"
#include "sys/parallel.hpp"
#include "wheel/known_members.hpp"

namespace wheelsmith::cli {
namespace {

std::string changes_text(const fs::path& input, const repair::Result& result, const report::Style& style) {
  std::map<std::string, std::vector<repair::Change>> by_path;
  for (const repair::Change& change : result.changes) add_unique(by_path[change.path], change);
  std::string text = fmt("{} would become {}\n", printable(input.native()), printable(result.wheel.native()));
  for (const auto& [path, changes] : by_path) {
    text += fmt("  {}\n", style.bold(printable(path)));
    for (const repair::Change& change : changes)
      text += fmt("    {}: {}\n", printable(change.what), style.dim(printable(change.why)));
  }
  return by_path.empty() ? text + "  with no change\n" : text;
}

class Repair : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_list(parser, "WHEEL", "", wheels_, "Wheels, or folders of them");
    options_.declare(parser);
    add_list(parser, "--with", "WHEEL", with_,
             "A dependency, or a folder of them, whose libraries are reached and not bundled");
  }

  int run(const Context& context) override {
    std::vector<repair::Request> requests =
        mapped(find_inputs(wheels_, Takes::Wheels, context),
               [&](const fs::path& wheel) { return options_.request_for(wheel, context); });
    repair::Repairer repairer(context.policy, context.cache, context.console,
                              mapped(find_wheels(with_), [&](const fs::path& wheel) {
                                return audit::read_reference(wheel, context.policy, context.jobs);
                              }));

    // The first wheel fills the cache. The rest are mostly copied, which takes one core each, so they go in
    // pairs; more at once would take more memory.
    wheel::KnownMembers known(4);  // A pair's inputs and outputs.
    for (size_t next = 0; next < requests.size();) {
      const size_t count = next == 0 ? 1 : std::min<size_t>({2, context.jobs, requests.size() - next});
      std::vector<std::optional<repair::Result>> results(count);
      sys::parallel_for(count, context.jobs, [&](size_t i) {
        requests[next + i].jobs = context.jobs / static_cast<unsigned>(count);
        requests[next + i].known = &known;
        results[i] = attempt(repairer, requests[next + i], context.console);
      });
      for (const auto& result : results) {
        if (result) tell(requests[next], *result, context.console);
        ++next;
      }
    }
    if (any_error_) return exit_error;
    return any_failed_ ? exit_failed : exit_passed;
  }

 private:
  std::optional<repair::Result> attempt(repair::Repairer& repairer, const repair::Request& request,
                                        Console& console) {
    try {
      return repairer.repair(request);
    } catch (const Rejected& error) {
      console.complain(error.what());
      any_failed_ = true;
    } catch (const Error& error) {
      console.complain(fmt("{}: {}", request.wheel.filename(), error.what()));
      any_error_ = true;
    }
    return std::nullopt;
  }

  static void tell(const repair::Request& request, const repair::Result& result, Console& console) {
    for (const std::string& note : result.notes) console.say(note);
    if (request.dry_run) {
      console.print(changes_text(request.wheel, result, console.style()));
      return;
    }
    for (const repair::BundledLibrary& library : result.bundled)
      console.say(fmt("bundled {} as {}", library.source, library.member));
    for (const std::string& edit : result.edits) console.say(edit);
    console.print(result.wheel.string() + "\n");
  }

  Strings wheels_;
  Strings with_;
  RepairOptions options_;
  std::atomic<bool> any_failed_ = false;
  std::atomic<bool> any_error_ = false;
};

const Registration<Repair> repair_command(
    {.name = "repair",
     .summary = "Bundle a wheel's libraries and set its manylinux tag",
     .example = "wheelsmith repair dist/*.whl -w wheelhouse --plat manylinux_2_28_x86_64"});

}  // namespace
}  // namespace wheelsmith::cli
