#include "importers/cibuildwheel_options.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/scanner.hpp"
#include "base/text.hpp"
#include "importers/shell_words.hpp"
#include "pep/name.hpp"
#include "pep/requirement.hpp"

namespace wheelsmith::importers {
namespace {

std::string with_project_as(const std::string& text, std::string_view folder) {
  return replace_all(replace_all(text, "{project}", folder), "{package}", folder);
}

/// A shell takes an unset variable for an empty one, and a recipe has to say so.
std::string with_recipe_references(const std::string& text) {
  const std::string plain = replace_all(text, "$(pwd)", "$PWD");
  std::string result;
  for (Scanner in(plain); !in.done();) {
    result += in.take_until("$");
    if (!in.accept("$")) break;
    if (result.ends_with('\\')) {
      result.back() = '$';
      continue;
    }
    const bool has_braces = in.accept("{");
    const std::string name(in.take_while(is_word_character));
    if (name.empty() || name == "ORIGIN" || (has_braces && !in.accept("}"))) {
      result += (has_braces ? "${" : "$") + name;
    } else {
      result += name == "PWD" ? "${WHEELSMITH_SOURCE_DIR}" : "${" + name + ":-}";
    }
  }
  return result;
}

/// What follows `PROGRAM` or `python -m PROGRAM`; empty for any other command.
std::optional<Strings> arguments_of(const std::string& program, const std::string& command) {
  const Strings argv = shell_words(command).value_or(Strings());
  const bool is_module = argv.size() > 2 && matches_any({"python*", "{python}"}, argv[0]) && argv[1] == "-m";
  const size_t at = is_module ? 2 : 0;
  if (argv.empty() || !matches_any({program, program + "3", "{" + program + "}"}, argv[at]))
    return std::nullopt;
  return Strings(argv.begin() + static_cast<std::ptrdiff_t>(at) + 1, argv.end());
}

/// Removes options that take a value, and returns them with it.
Strings take_option(Strings& arguments, const Strings& names) {
  Strings taken;
  bool is_value = false;
  std::erase_if(arguments, [&](const std::string& word) {
    const bool is_taken = is_value || matches_any(names, split_once(word, "=").first);
    if (is_taken) taken.push_back(word);
    is_value = is_taken && !is_value && !word.contains('=');
    return is_taken;
  });
  return taken;
}

bool changes_the_shell(const std::string& command) {
  return matches_any({"cd *", "pushd *", "export *", "source *", ". *", "set *"}, command) ||
         split_once(command, " ").first.contains('=');
}

struct PytestArguments {
  Strings places;
  Strings options;  ///< Quoted for the shell, and without those that only shape the output.
};

PytestArguments pytest_arguments(const Strings& arguments) {
  Strings places;
  Strings options;
  bool takes_value = false;
  for (const std::string& word : arguments) {
    if (!takes_value && !word.starts_with('-')) {
      places.push_back(word);
    } else if (takes_value ||
               !matches_any({"-[vqsxl]", "-v[vsx]*", "-r?*", "--verbose", "--quiet", "--pyargs", "--color=*",
                             "--durations=*", "--tb=*", "--showlocals"},
                            word)) {
      options.push_back(shell_quote(word));
    }
    takes_value =
        !takes_value && contains(Strings{"-k", "-m", "-W", "-p", "-o", "--deselect", "--timeout"}, word);
  }
  return {.places = places, .options = options};
}

}  // namespace

void CibuildwheelOptions::leave_out(const std::string& what, std::string_view reason) {
  add_unique(*left_out_, reason.empty() ? what : fmt("{}: {}", what, reason));
}

Value CibuildwheelOptions::normal_form(const std::string& name, const Value& written) {
  if (matches_any({"before-*", "test-command"}, name)) return split_commands(join(written.texts(), " && "));
  if (written.kind() == Value::Kind::List || written.kind() == Value::Kind::Table) return written;
  const bool is_table = matches_any({"*environment", "config-settings"}, name);
  if (!is_table && !matches_any({"test-*", "archs"}, name)) return written;
  // In these options, < and > are parts of requirements.
  const auto items = is_table || written.text().find_first_of("'\"") != std::string::npos
                         ? shell_words(replace_all(replace_all(written.text(), "$(pwd)", "$PWD"), "\n", " "),
                                       name.ends_with("environment"))
                         : words(written.text());
  if (!items) leave_out(name, "only a shell can read it");
  if (!is_table) return items.value_or(Strings());
  Value table = Value::table({});
  for (const std::string& item : items.value_or(Strings())) {
    const std::string key(split_once(item, "=").first);
    Strings values = name == "config-settings" ? table[key].texts() : Strings();
    values.emplace_back(split_once(item, "=").second);
    table.set(key, values.size() == 1 ? Value(values.front()) : Value(values));
  }
  return table;
}

void CibuildwheelOptions::add(const std::string& key, const Value::List& items) {
  Value::List all = settings_[key].items();
  append(all, items);
  if (!all.empty()) settings_.set(key, all);
}

void CibuildwheelOptions::carry_variables(const std::string& option, const Value& variables,
                                          const std::string& table) {
  for (const auto& [name, setting] : variables.fields()) {
    const std::string value = with_recipe_references(setting.text());
    const std::string what = fmt("{}.{}", option, name);
    const bool is_plain = !value.contains("${");
    if (value.contains("$(") || value.contains('`') || value.contains("{{")) {
      leave_out(what, "a recipe's variables run no commands");
    } else if (name == "PIP_INDEX_URL" && is_plain) {
      settings_.set("indexes.main", value);
    } else if ((name == "PIP_EXTRA_INDEX_URL" || name == "PIP_FIND_LINKS") && is_plain) {
      add(name == "PIP_FIND_LINKS" ? "indexes.find_links" : "indexes.extra", Value(words(value)).items());
    } else if (matches_any({"PIP_*", "UV_*"}, name)) {
      leave_out(what, "packages are installed with your own settings for pip");
    } else if (table != "env" && !is_plain) {
      leave_out(what, "the tests' variables cannot refer to others");
    } else {
      settings_.set(fmt("{}.{}", table, name), value);
    }
  }
}

/// Returns the other commands.
Strings CibuildwheelOptions::take_installs(const std::string& option, const Strings& commands,
                                           const std::string& key) {
  Strings others;
  for (const std::string& command : commands) {
    Strings arguments =
        arguments_of("pip", command.starts_with("uv ") ? command.substr(3) : command).value_or(Strings());
    if (arguments.empty()) {
      others.push_back(command);
      continue;
    }
    const bool installs = arguments.front() == "install";
    arguments.erase(arguments.begin());
    std::erase_if(arguments, [](const std::string& word) {
      return matches_any({"-[Uqv]", "--upgrade", "--quiet", "--verbose", "--no-cache-dir", "pip"}, word);
    });
    if (installs && pep::valid_requirements(arguments).size() == arguments.size()) {
      add(key, Value(arguments).items());
    } else {
      leave_out(fmt("{} `{}`", option, command),
                fmt("list the packages in {}, and any index in [indexes]", key));
    }
  }
  return others;
}

void CibuildwheelOptions::carry_before_build(const Strings& commands) {
  Strings steps;
  for (const std::string& command : take_installs("before-build", commands, "build.requires")) {
    if (command.contains("pip install")) {
      leave_out(fmt("before-build `{}`", command), "steps have no pip; list the packages in build.requires");
    } else if (matches_any({"yum *", "dnf *", "apt* *", "apk *"}, command)) {
      leave_out(fmt("before-build `{}`", command), "name what the build needs as a [[dependency]]");
    } else {
      steps.push_back(with_project_as(command, "$WHEELSMITH_SOURCE_DIR"));
    }
  }
  // Each step has a shell of its own.
  if (std::ranges::any_of(steps, changes_the_shell)) steps = {join(steps, " && ")};
  add("build.steps", Value(steps).items());
}

/// `folder` is where the command runs, within the project. Returns false unless it names just one suite.
bool CibuildwheelOptions::carry_pytest(const std::string& command, const fs::path& folder) {
  auto arguments = arguments_of("pytest", command);
  if (!arguments || command.contains('$') || !settings_["test.suite"].is_null() ||
      !settings_["test.packages"].is_null())
    return false;
  const Strings workers = take_option(*arguments, {"-n", "--numprocesses", "--dist"});
  auto [places, options] = pytest_arguments(*arguments);
  if (with_project_as(join(options, " "), "") != join(options, " ")) return false;
  if (contains(*arguments, "--pyargs")) {
    if (places.empty() || !std::ranges::all_of(places, pep::is_dotted_identifier)) return false;
    settings_.set("test.packages", places);
  } else {
    if (places.size() > 1) return false;
    const std::string place = places.empty() ? "." : places.front();
    const std::string from_top = with_project_as(place, ".");
    const fs::path suite = (from_top == place ? folder / place : fs::path(from_top)).lexically_normal();
    if (suite.is_absolute() || suite.native().starts_with("..") || !fs::exists(*project_ / suite))
      return false;
    settings_.set("test.suite", suite.has_filename() ? suite.native() : suite.parent_path().native());
  }
  if (!workers.empty()) leave_out(fmt("pytest's `{}`", join(workers, " ")), "`test --shard` divides a suite");
  if (const Value& earlier = settings_["test.env.PYTEST_ADDOPTS"]; !earlier.is_null())
    options.insert(options.begin(), earlier.text());
  if (!options.empty()) settings_.set("test.env.PYTEST_ADDOPTS", join(options, " "));
  return true;
}

void CibuildwheelOptions::carry_test_command(const Strings& commands) {
  if (commands.size() == 2 && matches_any({"cd {project}*", "cd {package}*"}, commands.front()) &&
      carry_pytest(commands.back(), with_project_as(commands.front().substr(3), ".")))
    return;
  const bool is_one_script = std::ranges::any_of(commands, changes_the_shell);
  for (const std::string& command : is_one_script ? Strings{join(commands, " && ")} : commands) {
    if (carry_pytest(command, ".")) continue;
    if (command.contains("{wheel}")) {
      leave_out(fmt("test-command `{}`", command), "a smoke check has the wheel installed, but not its file");
      continue;
    }
    if (arguments_of("pytest", command))
      leave_out(fmt("`{}` as a suite", command),
                "it is a smoke check, without counts and skips, until you set test.suite");
    const size_t number = settings_["test.smoke"].items().size() + 1;
    add("test.smoke", {Value::table({{"name", fmt("test command {}", number)},
                                     {"run", with_project_as(command, "{{recipe_dir}}")}})});
  }
}

void CibuildwheelOptions::carry_test_requires(Strings arguments) {
  Strings others = take_option(
      arguments, {"-[rcefi]", "--requirement", "--constraint", "--*-url", "--find-links", "--*-binary"});
  for (const std::string& argument : arguments)
    pep::valid_requirements({argument}).empty() ? others.push_back(argument)
                                                : add("test.requires", {argument});
  if (!others.empty())
    leave_out(fmt("test-requires `{}`", join(others, " ")),
              "list the packages in test.requires, and any index in [indexes]");
}

/// cibuildwheel gives its tests the build's variables too.
void CibuildwheelOptions::share_variables_with_tests() {
  for (const auto& [key, value] : Value::Table(settings_.fields())) {
    if (!key.starts_with("env.") || !settings_["test." + key].is_null()) continue;
    if (value.text().contains("${")) {
      leave_out(fmt("environment.{} for the tests", key.substr(4)), "their variables cannot refer to others");
    } else {
      settings_.set("test." + key, value);
    }
  }
}

void CibuildwheelOptions::carry_group(const std::string& name, Strings& seen) {
  if (contains(seen, pep::canonical_name(name))) return;
  seen.push_back(pep::canonical_name(name));
  const Field* group =
      find_by((*pyproject_)["dependency-groups"].fields(),
              [](const Field& field) { return pep::canonical_name(field.key); }, seen.back());
  if (!group) {
    leave_out(fmt("the test group {}", name), "it is not in [dependency-groups]");
    return;
  }
  for (const Value& item : group->value.items())
    item.kind() == Value::Kind::Table ? carry_group(item.at("include-group").text(), seen)
                                      : add("test.requires", {item});
}

void CibuildwheelOptions::carry(const std::string& name, const Value& value, const std::string& machine) {
  if (name == "environment" || name == "test-environment") {
    carry_variables(name, value, name == "environment" ? "env" : "test.env");
  } else if (name == "environment-pass") {
    add("build.pass_env", Value(words(join(value.texts(), " "))).items());
  } else if (name == "config-settings") {
    for (const auto& [key, setting] : value.fields()) settings_.set("build.config_settings." + key, setting);
  } else if (name == "before-build") {
    carry_before_build(value.texts());
  } else if (name == "before-test") {
    for (const std::string& command : take_installs(name, value.texts(), "test.requires"))
      leave_out(fmt("before-test `{}`", command), "");
  } else if (name == "test-requires") {
    carry_test_requires(value.texts());
  } else if (name == "test-extras") {
    add("test.extras", Value(split_commas(value.texts())).items());
  } else if (name == "test-groups") {
    Strings seen;
    for (const std::string& group : value.texts()) carry_group(group, seen);
  } else if (matches("manylinux-*-image", name) &&
             matches_any({"manylinux2014", "manylinux_2_??"}, value.text())) {
    if (name == fmt("manylinux-{}-image", machine)) settings_.set("repair.platform", value);
  } else if (name == "before-all") {
    leave_out(name, "name what the build needs as a [[dependency]], or run it in build.steps");
  } else if (name == "repair-wheel-command") {
    leave_out(name, "wheelsmith repairs wheels itself; see [repair]");
  } else if (name == "archs") {
    leave_out(name, "each [[variant]] names its machine");
  } else {
    leave_out(name, "");
  }
}

Value CibuildwheelOptions::settings_for(const Value& options, const std::string& machine) {
  settings_ = Value::table({});
  for (const auto& [name, value] : options.fields()) {
    if (name != "test-command") carry(name, value, machine);
  }
  // This comes last, since it adds to the variables.
  if (const Strings commands = options["test-command"].texts(); !commands.empty()) {
    share_variables_with_tests();
    carry_test_command(commands);
  }
  return settings_;
}

}  // namespace wheelsmith::importers
