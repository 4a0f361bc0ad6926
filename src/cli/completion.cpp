#include <CLI/CLI.hpp>

#include "audit/validator.hpp"
#include "base/shipped.hpp"
#include "cli/command.hpp"
#include "policy/pythons.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {
namespace {

Strings values_for(const CLI::Option& option, const policy::Policy& policy) {
  const std::string kind = option.get_type_name().empty() ? option.get_name() : option.get_type_name();
  if (kind == "ARCH") return policy.gpus.arch_names();
  if (kind == "CHECK") return audit::checks_and_families();
  if (option.check_lname("python")) return mapped(policy::known_pythons(policy.config), &pep::Python::text);
  if (option.check_lname("index")) return policy.config.names_in("indexes");
  if (kind != "RECIPE") return kind.contains('|') && kind == lower(kind) ? split(kind, '|') : Strings();
  Strings recipes = policy.config.names_in("recipes");
  append(recipes, mapped(sys::list_folder(".", "*.toml"), &fs::path::filename));
  // bash does not quote what it is offered, but does quote the file names that it finds itself.
  std::erase_if(recipes, [](const std::string& name) {
    return !std::ranges::all_of(name, [](char c) { return is_word_character(c) || c == '-' || c == '.'; });
  });
  return recipes;
}

/// For the last word of a command line. Of `--option=value` or a comma-separated list, only the end counts.
Strings offers_for(const std::string& line, const policy::Policy& policy) {
  Strings typed = words(replace_all(line, "=", " "));
  if (typed.empty() || is_space(line.back()) || line.ends_with('=')) typed.emplace_back();
  const Strings earlier(typed.begin() + (typed.size() > 1 ? 1 : 0), typed.end() - 1);
  if (const size_t at = position_of_command(earlier); at > 0)
    typed.erase(typed.begin() + 1, typed.begin() + 1 + static_cast<std::ptrdiff_t>(at));
  const std::string& last = typed.back();

  Strings offers;
  if (typed.size() == 2) {
    offers = last.starts_with('-') ? Strings{"--help", "--version"}
                                   : mapped(commands(), [](const auto& entry) { return entry.first; });
  } else if (typed.size() > 2 && commands().contains(typed[1])) {
    const std::unique_ptr<Command> command = commands().at(typed[1]).make();
    CLI::App parser;
    CommonOptions common;
    command->declare(parser);
    common.declare(parser);
    const std::string& before = typed[typed.size() - 2];
    const CLI::Option* option = before.starts_with('-') ? parser.get_option_no_throw(before) : nullptr;
    const std::vector<CLI::Option*> options = parser.get_options();
    if (!option || option->get_expected_min() == 0) {
      const auto* positional = find_by(options, &CLI::Option::get_positional, true);
      option = positional ? *positional : nullptr;
    }
    if (option) offers = values_for(*option, policy);
    if (last.starts_with('-')) offers = long_names(parser);
  }
  for (std::string& offer : offers) offer.insert(0, last.substr(0, last.find_last_of(",+") + 1));
  std::erase_if(offers, [&](const std::string& offer) { return !offer.starts_with(last); });
  return offers;
}

class Completion : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_choice(parser, "SHELL", {"bash", "zsh"}, shell_, "The shell (default: bash)");
    add_text(parser, "--for", "LINE", line_, "Print what could end this command line; the scripts use it");
  }

  int run(const Context& context) override {
    if (line_.empty()) context.console.print(shipped("src/cli/completion." + shell_));
    for (const std::string& offer : offers_for(line_, context.policy)) context.console.print(offer + "\n");
    return exit_passed;
  }

 private:
  std::string shell_ = "bash";
  std::string line_;
};

const Registration<Completion> completion_command(
    {.name = "completion",
     .summary = "Print the script that completes wheelsmith's commands in bash or zsh",
     .example = "wheelsmith completion bash >>~/.bashrc"});

}  // namespace
}  // namespace wheelsmith::cli
