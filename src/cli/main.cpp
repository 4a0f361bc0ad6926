#include <CLI/CLI.hpp>
#include <csignal>

#include "base/about.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"
#include "compile/recorder.hpp"
#include "sys/deadline.hpp"
#include "sys/hash.hpp"
#include "sys/host.hpp"
#include "sys/interrupt.hpp"
#include "toolchain/compiler_wrapper.hpp"

namespace wheelsmith::cli {
namespace {

/// The headings of the help, each with its commands.
constexpr std::array command_groups = {
    std::pair("Write a recipe", "init plan checksums patches import-easyconfig import-skips"),
    std::pair("Build", "build sdist lock shell"),
    std::pair("Check wheels", "audit test inspect diff explain"),
    std::pair("Change wheels", "repair slim split retag"),
    std::pair("Release", "publish promote yank prune"),
    std::pair("Maintenance", "doctor cache completion")};

/// Last first, as CLI11 wants them. After `--channel=` it would take the next word for the value.
Strings arguments_for_parser(const Strings& given) {
  Strings arguments;
  for (const std::string& word : given) {
    const bool has_empty_value = word.starts_with("--") && word.find('=') == word.size() - 1;
    append(arguments, has_empty_value ? Strings{word.substr(0, word.size() - 1), ""} : Strings{word});
  }
  std::ranges::reverse(arguments);
  return arguments;
}

void refuse_unknown_option(const CLI::App& parser) {
  const std::vector<CLI::App*> chosen = parser.get_subcommands();
  const Strings valid = long_names(chosen.empty() ? parser : *chosen.front());
  for (const std::string& word : parser.remaining(true)) {
    const std::string_view name = split_once(word, "=").first;
    if (name.starts_with('-') && name != "--")
      fail("there is no option {}; {}--help lists them all", name, did_you_mean(name, valid));
  }
}

int run(int argc, char** argv, Console& console) {
  CLI::App parser("Builds, repairs, audits, tests and publishes portable wheels of GPU frameworks.",
                  "wheelsmith");
  parser.set_version_flag("--version", fmt("wheelsmith {}", tool_version()));
  parser.footer("Example: wheelsmith build -r example --arch gfx950");
  parser.require_subcommand(0, 1);
  CommonOptions common;
  common.declare(parser);

  std::map<std::string, std::unique_ptr<Command>> made;
  Strings names;
  for (const auto& [title, group] : command_groups) {
    for (const std::string& name : words(group)) {
      const About& about = commands().at(name);
      CLI::App& own =
          *parser.add_subcommand(name, about.summary)->footer("Example: " + about.example)->group(title);
      (made[name] = about.make())->declare(own);
      common.declare(own);
      names.push_back(name);
    }
  }

  const Strings given(argv + 1, argv + argc);
  if (const size_t at = position_of_command(given); at < given.size() && !contains(names, given[at])) {
    append(names, Strings{"--help", "--version"});
    fail("there is no command '{}'; {}", given[at], suggest(given[at], names));
  }
  try {
    parser.parse(arguments_for_parser(given));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) refuse_unknown_option(parser);
    return parser.exit(error) == 0 ? exit_passed : exit_error;
  }
  for (const auto& [name, command] : made) {
    if (!parser.got_subcommand(name)) continue;
    const policy::Policy policy{policy::Config(common.config_folder)};
    return command->run({.console = console,
                         .policy = policy,
                         .cache = store::Cache::from_environment(),
                         .jobs = common.job_count()});
  }
  console.say(parser.help());
  return exit_error;
}

}  // namespace
}  // namespace wheelsmith::cli

int main(int argc, char** argv) {
  using namespace wheelsmith;
  cli::Console console;
  sys::ignore_build_machines_openssl_settings();
  try {
    // The compilers' wrappers call this, and to their callers it must behave as the compiler does.
    if (argc > 2 && argv[1] == toolchain::recorder_option)
      return compile::run_and_record({argv + 2, argv + argc});
    sys::catch_interrupts();
    sys::allow_many_open_files();
    sys::give_back_large_blocks();
    return cli::run(argc, argv, console);
  } catch (const Interrupted&) {
    console.say(sys::has_deadline_come() ? "the deadline has come" : "interrupted");
    return sys::has_deadline_come() ? cli::exit_deadline : 128 + sys::interrupting_signal();
  } catch (const Rejected& error) {
    console.complain(error.what());
    return cli::exit_failed;
  } catch (const std::bad_alloc&) {
    console.complain("memory ran out; allow more, or lower --jobs");
    return cli::exit_error;
  } catch (const std::exception& error) {
    console.complain(error.what());
    return cli::exit_error;
  }
}
