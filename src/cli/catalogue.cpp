#include "cli/catalogue.hpp"

#include "base/text.hpp"

namespace wheelsmith::cli {
namespace {

class Listener : public Options {
 public:
  void flag(const std::string& names, bool& /*value*/, const std::string& /*help*/) override {
    heard.push_back({.names = split(names, ','), .takes_value = false});
  }
  void text(const std::string& names, const std::string& kind, std::string& /*value*/,
            const std::string& /*help*/) override {
    add(names, kind);
  }
  void any_text(const std::string& names, const std::string& kind, std::optional<std::string>& /*value*/,
                const std::string& /*help*/) override {
    add(names, kind);
  }
  void choice(const std::string& names, const Strings& choices, std::string& /*value*/,
              const std::string& /*help*/) override {
    heard.push_back({.names = split(names, ','), .choices = choices});
  }
  void list(const std::string& names, const std::string& kind, Strings& /*values*/,
            const std::string& /*help*/) override {
    add(names, kind);
  }

  std::vector<Declared> heard = {{.names = {"-h", "--help"}, .takes_value = false}};

 private:
  void add(const std::string& names, const std::string& kind) {
    heard.push_back({.names = split(names, ','), .kind = kind.empty() ? names : kind});
  }
};

}  // namespace

std::vector<CommandGroup> command_groups() {
  return {{"Write a recipe",
           {init_command, plan_command, checksums_command, patches_command, import_easyconfig_command,
            import_skips_command}},
          {"Build", {build_command, sdist_command, lock_command, shell_command}},
          {"Check wheels", {audit_command, test_command, inspect_command, explain_command}},
          {"Change wheels", {repair_command, slim_command, split_command, retag_command}},
          {"Release", {publish_command, promote_command, yank_command, prune_command}},
          {"Maintenance", {doctor_command, cache_command, completion_command}}};
}

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const CommandGroup& group : command_groups()) {
    for (const auto make : group.commands) commands.push_back(make());
  }
  return commands;
}

std::vector<Declared> options_of(Command& command) {
  Listener listener;
  CommonOptions common;
  command.declare(listener);
  common.declare(listener);
  return std::move(listener.heard);
}

Strings long_names(const std::vector<Declared>& options) {
  Strings names = mapped(options, [](const Declared& option) { return option.names.back(); });
  std::erase_if(names, [](const std::string& name) { return !name.starts_with("--"); });
  return names;
}

size_t position_of_command(const Strings& arguments) {
  size_t at = 0;
  while (at < arguments.size() && arguments[at].starts_with('-'))
    at += contains(Strings{"-j", "--jobs", "--config-dir"}, arguments[at]) ? 2 : 1;
  return std::min(at, arguments.size());
}

}  // namespace wheelsmith::cli
