#include <CLI/CLI.hpp>
#include <csignal>

#include "base/about.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"
#include "sys/host.hpp"
#include "sys/interrupt.hpp"

namespace wheelsmith::cli {
namespace {

/// An unset variable in a script must not switch a check off.
std::string not_empty(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

class ParserOptions : public Options {
 public:
  explicit ParserOptions(CLI::App& parser) : parser_(&parser) {}

  void flag(const std::string& names, bool& value, const std::string& help) override {
    parser_->add_flag(names, value, help);
  }

  void text(const std::string& names, const std::string& kind, std::string& value,
            const std::string& help) override {
    parser_->add_option(names, value, help)->type_name(kind)->check(not_empty)->take_last();
  }

  void any_text(const std::string& names, const std::string& kind, std::optional<std::string>& value,
                const std::string& help) override {
    parser_
        ->add_option_function<std::string>(
            names, [&value](const std::string& given) { value = given; }, help)
        ->type_name(kind);
  }

  void choice(const std::string& names, const Strings& choices, std::string& value,
              const std::string& help) override {
    parser_->add_option(names, value, help)
        ->check(CLI::IsMember(choices).description(""))
        ->type_name(join(choices, "|"));
  }

  void list(const std::string& names, const std::string& kind, Strings& values,
            const std::string& help) override {
    CLI::Option* option = parser_->add_option(names, values, help)->type_name(kind)->check(not_empty);
    if (names.starts_with('-')) {
      option->allow_extra_args(false);
    } else {
      option->required();
    }
  }

 private:
  CLI::App* parser_;
};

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

int run(int argc, char** argv, Console& console) {
  const std::array commands = {
      init_command(),    plan_command(),    checksums_command(),    patches_command(), lock_command(),
      build_command(),   shell_command(),   repair_command(),       audit_command(),   test_command(),
      retag_command(),   publish_command(), promote_command(),      yank_command(),    prune_command(),
      inspect_command(), explain_command(), import_skips_command(), doctor_command(),  cache_command()};
  CLI::App parser("Builds, repairs, audits, tests and publishes portable wheels of GPU frameworks.",
                  "wheelsmith");
  parser.set_version_flag("--version", fmt("wheelsmith {}", tool_version()));
  parser.footer("Example: wheelsmith build -r example --arch gfx950");
  parser.require_subcommand(0, 1);
  std::string config_folder;
  unsigned jobs = 0;
  const auto add_common = [&](CLI::App& to) {
    to.add_option("--config-dir", config_folder, "A folder that overrides and extends the shipped configs/")
        ->type_name("DIR");
    to.add_option("-j,--jobs", jobs, "How many cores to use (default: all)")
        ->check(CLI::Range(1, 4096).description(""))
        ->type_name("N");
  };
  add_common(parser);
  Strings names;
  for (const auto& command : commands) {
    const Command::About about = command->about();
    CLI::App& own = *parser.add_subcommand(about.name, about.summary)->footer("Example: " + about.example);
    ParserOptions options(own);
    command->declare(options);
    add_common(own);
    names.push_back(about.name);
  }

  if (const std::string first = argc > 1 ? argv[1] : "-";
      !first.starts_with('-') && !contains(names, first)) {
    fail("there is no command '{}'; {}", first, suggest(first, names));
  }
  try {
    parser.parse(arguments_for_parser({argv + 1, argv + argc}));
  } catch (const CLI::ParseError& error) {
    return parser.exit(error) == 0 ? exit_passed : exit_error;
  }
  for (const auto& command : commands) {
    if (!parser.got_subcommand(command->about().name)) continue;
    const policy::Policy policy{policy::Config(config_folder)};
    return command->run({.console = console,
                         .policy = policy,
                         .cache = store::Cache::from_environment(),
                         .jobs = jobs == 0 ? sys::usable_cores() : jobs});
  }
  console.say(parser.help());
  return exit_error;
}

}  // namespace
}  // namespace wheelsmith::cli

int main(int argc, char** argv) {
  using namespace wheelsmith;
  cli::Console console;
  sys::catch_interrupts();
  sys::allow_many_open_files();
  try {
    return cli::run(argc, argv, console);
  } catch (const Interrupted&) {
    console.say("interrupted");
    return 128 + sys::interrupting_signal();
  } catch (const Rejected& error) {
    console.complain(error.what());
    return cli::exit_failed;
  } catch (const std::exception& error) {
    console.complain(error.what());
    return cli::exit_error;
  }
}
