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

constexpr std::string_view overruled_reason =
    "wheelsmith chooses the compilers, the toolkit, the targets and the number of jobs";

/// Splits at white space, but keeps quotes whole, and keeps an option such as -gencode with its value.
Strings arguments_in(const std::string& text) {
  Strings arguments;
  for (const std::string& word : words(text)) {
    const std::string last = arguments.empty() ? "" : arguments.back();
    if (matches_any({"-gencode", "--generate-code", "-arch", "-ccbin", "--compiler-bindir"}, last)) {
      arguments.back() += "=" + word;
    } else if (last == "-D") {
      arguments.back() += word;
    } else if (std::ranges::count(last, '"') % 2 == 1 || std::ranges::count(last, '\'') % 2 == 1) {
      arguments.back() += " " + word;
    } else {
      arguments.push_back(word);
    }
  }
  return arguments;
}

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

/// Leaves a setting out if wheelsmith has to choose its value.
bool CibuildwheelOptions::is_overruled(const std::string& what, std::string_view name) {
  if (!matches_any(about_->project.rules["overruled"]["names"].texts(), name)) return false;
  leave_out(what, overruled_reason);
  return true;
}

/// A setting without the words that would undo what wheelsmith sets. Empty if nothing else is left of it.
std::optional<Value> CibuildwheelOptions::without_overruled(const std::string& what, std::string_view name,
                                                            const Value& setting) {
  if (is_overruled(what, name)) return std::nullopt;
  if (setting.kind() != Value::Kind::Text && setting.kind() != Value::Kind::List) return setting;
  // scikit-build-core's variables are lists with semicolons.
  const bool has_semicolons = name.starts_with("SKBUILD_");
  const bool lists_definitions = name == "SKBUILD_CMAKE_DEFINE";
  const auto is_left_out = [&](const std::string& word) {
    const std::string shown = fmt("`{}` in {}", word, what);
    const size_t start = lists_definitions ? 0 : 2;
    if ((lists_definitions || word.starts_with("-D")) &&
        is_overruled(shown, word.substr(start, word.find_first_of(":=") - start)))
      return true;
    if (!matches_any(about_->project.rules["overruled"]["words"].texts(), word)) return false;
    leave_out(shown, overruled_reason);
    return true;
  };
  Strings items;
  for (const std::string& item : setting.texts()) {
    Strings kept = has_semicolons ? split(item, ';') : arguments_in(item);
    if (std::erase_if(kept, is_left_out) == 0) {
      items.push_back(item);
    } else if (!kept.empty()) {
      items.push_back(join(kept, has_semicolons ? ";" : " "));
    }
  }
  if (items.empty()) return std::nullopt;
  return setting.kind() == Value::Kind::Text ? Value(items.front()) : Value(items);
}

void CibuildwheelOptions::carry_variables(const std::string& option, const Value& variables,
                                          const std::string& table) {
  for (const auto& [name, setting] : variables.fields()) {
    const std::string what = fmt("{}.{}", option, name);
    const std::optional<Value> kept = without_overruled(what, name, setting);
    if (!kept) continue;
    const std::string value = with_recipe_references(kept->text());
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
    if (matches_any({"yum *", "dnf *", "apt* *", "apk *"}, command)) {
      leave_out(fmt("before-build `{}`", command), "name what the build needs as a [[dependency]]");
    } else {
      steps.push_back(with_project_as(command, "$WHEELSMITH_SOURCE_DIR"));
    }
  }
  // The other commands are one script, of which a part may make no sense. In a container it can change
  // anything, and here it would change the user's machine.
  const std::string script = join(steps, " && ");
  if (script.contains("pip install") ||
      matches_any({"*[ =>]/usr/*", "*[ =>]/opt/*", "*[ =>]/etc/*", "*sudo *", "*make install*", "*yum *",
                   "*dnf *", "*apt-get *"},
                  script)) {
    leave_out(fmt("before-build `{}`", script),
              script.contains("pip install")
                  ? "steps have no pip; list the packages in build.requires"
                  : "it uses the system's folders; name what the build needs as a [[dependency]]");
    return;
  }
  // Each step has a shell of its own.
  if (std::ranges::any_of(steps, changes_the_shell)) steps = {script};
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
    if (suite.is_absolute() || suite.native().starts_with("..") ||
        !fs::exists(about_->project.folder / suite))
      return false;
    settings_.set("test.suite", suite.has_filename() ? suite.native() : suite.parent_path().native());
  }
  if (!workers.empty()) leave_out(fmt("pytest's `{}`", join(workers, " ")), "`test --shard` divides a suite");
  if (const Value& earlier = settings_["test.env.PYTEST_ADDOPTS"]; !earlier.is_null())
    options.insert(options.begin(), earlier.text());
  if (!options.empty()) settings_.set("test.env.PYTEST_ADDOPTS", join(options, " "));
  return true;
}

/// Empty if the script can be one.
std::string CibuildwheelOptions::why_no_smoke_check(const std::string& script) const {
  if (script.contains("{wheel}")) return "a smoke check has the wheel installed, but not its file";
  if (lacks_preparation_) return "it may depend on before-test";
  for (const std::string& command : split_commands(with_project_as(script, "{project}"))) {
    if (!command.contains("{project}")) continue;
    if (matches_any({"mv *", "rm *", "sed -i*", "git *"}, command))
      return "it would change the project's own folder";
    if (!about_->is_beside_recipe) return "a smoke check cannot name the files of a source distribution";
  }
  return "";
}

/// One pytest command becomes the suite. The rest goes over as one smoke check, or not at all.
void CibuildwheelOptions::carry_test_command(const Strings& commands) {
  if (commands.size() == 2 && matches_any({"cd {project}*", "cd {package}*"}, commands.front()) &&
      carry_pytest(commands.back(), with_project_as(commands.front().substr(3), ".")))
    return;
  Strings rest = commands;
  if (std::ranges::none_of(commands, changes_the_shell))
    std::erase_if(rest, [&](const std::string& command) { return carry_pytest(command, "."); });
  if (rest.empty()) return;
  const std::string script = join(rest, " && ");
  const bool only_moves_files = std::ranges::all_of(rest, [](const std::string& command) {
    return matches_any({"mv *", "cp *", "rm *", "ln *", "mkdir *", "touch *"}, command);
  });
  if (const std::string reason = only_moves_files ? "it only moves files" : why_no_smoke_check(script);
      !reason.empty()) {
    leave_out(fmt("test-command `{}`", script), reason);
    return;
  }
  for (const std::string& command : rest) {
    if (arguments_of("pytest", command))
      leave_out(fmt("`{}` as a suite", command),
                "it is a smoke check, without counts and skips, until you set test.suite");
  }
  add("test.smoke",
      {Value::table({{"name", "test command"}, {"run", with_project_as(script, "{{recipe_dir}}")}})});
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
  const Field* group = find_by(
      about_->project.pyproject["dependency-groups"].fields(),
      [](const Field& field) { return pep::canonical_name(field.key); }, seen.back());
  if (!group) {
    leave_out(fmt("the test group {}", name), "it is not in [dependency-groups]");
    return;
  }
  for (const Value& item : group->value.items())
    item.kind() == Value::Kind::Table ? carry_group(item.at("include-group").text(), seen)
                                      : add("test.requires", {item});
}

void CibuildwheelOptions::carry_platform(const std::string& option, const std::string& image) {
  if (about_->is_for_gpus && image < "manylinux_2_28") {
    leave_out(option, fmt("the GPU toolkits of the variants need a newer glibc than {} has", image));
  } else {
    settings_.set("repair.platform", image);
  }
}

void CibuildwheelOptions::carry_passed_variables(const Value& value) {
  for (const std::string& variable : words(join(value.texts(), " "))) {
    if (!is_overruled("environment-pass " + variable, variable)) add("build.pass_env", {variable});
  }
}

void CibuildwheelOptions::carry_config_settings(const Value& value) {
  for (const auto& [key, setting] : value.fields()) {
    if (const auto kept =
            without_overruled("config-settings." + key, key.substr(key.rfind('.') + 1), setting))
      settings_.set("build.config_settings." + key, *kept);
  }
}

void CibuildwheelOptions::carry(const std::string& name, const Value& value, const std::string& machine) {
  if (name == "environment" || name == "test-environment") {
    carry_variables(name, value, name == "environment" ? "env" : "test.env");
  } else if (name == "environment-pass") {
    carry_passed_variables(value);
  } else if (name == "config-settings") {
    carry_config_settings(value);
  } else if (name == "before-build") {
    carry_before_build(value.texts());
  } else if (name == "before-test") {
    for (const std::string& command : take_installs(name, value.texts(), "test.requires")) {
      leave_out(fmt("before-test `{}`", command), "");
      lacks_preparation_ = true;
    }
  } else if (name == "test-requires") {
    carry_test_requires(value.texts());
  } else if (name == "test-extras") {
    add("test.extras", Value(split_commas(value.texts())).items());
  } else if (name == "test-groups") {
    Strings seen;
    for (const std::string& group : value.texts()) carry_group(group, seen);
  } else if (matches("manylinux-*-image", name) &&
             matches_any({"manylinux2014", "manylinux_2_??"}, value.text())) {
    if (name == fmt("manylinux-{}-image", machine)) carry_platform(name, value.text());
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
  lacks_preparation_ = false;
  for (const auto& [name, value] : options.fields()) {
    if (name != "test-command") carry(name, value, machine);
  }
  // This comes last, since it adds to the variables.
  if (const Strings commands = options["test-command"].texts(); !commands.empty()) {
    share_variables_with_tests();
    carry_test_command(commands);
    // With nothing to run, these would only slow down the import check.
    if (settings_["test.suite"].is_null() && settings_["test.packages"].is_null() &&
        settings_["test.smoke"].is_null()) {
      for (const char* key : {"test.requires", "test.extras"}) settings_.erase(key);
    }
  }
  return settings_;
}

}  // namespace wheelsmith::importers
