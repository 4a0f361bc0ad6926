#include "importers/build_files.hpp"

#include <map>
#include <ranges>
#include <set>

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/scanner.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "sys/process.hpp"

namespace wheelsmith::importers {
namespace {

using Texts = std::vector<std::pair<fs::path, std::string>>;

/// A command of CMake or a call in Meson. The words of nested brackets are among its arguments.
struct Call {
  std::string name;
  Strings arguments;
};

/// Returns whether there was one.
bool skip_comment(Scanner& in) {
  if (!in.accept("#")) return false;
  in.take_until(in.accept("[[") ? "]]" : "\n");
  return true;
}

std::string take_quoted(Scanner& in) {
  const std::string quote(in.take(in.rest().starts_with("'''") ? 3 : 1));
  std::string text;
  while (!in.done() && !in.accept(quote)) {
    in.accept("\\");
    text += in.take(1);
  }
  return text;
}

std::vector<Call> calls_in(std::string_view text, BuildLanguage language) {
  const char quote = language == BuildLanguage::CMake ? '"' : '\'';
  const std::string_view separators = language == BuildLanguage::CMake ? "()#\"" : "()#',:[]=.";
  const auto is_in_word = [&](char c) { return !is_space(c) && !separators.contains(c); };
  std::vector<Call> calls;
  std::string last;
  size_t depth = 0;
  for (Scanner in(without_bom(text)); !in.done();) {
    if (skip_comment(in)) continue;
    if (in.peek() == quote || is_in_word(in.peek())) {
      last = in.peek() == quote ? take_quoted(in) : std::string(in.take_while(is_in_word));
      if (depth > 0) calls.back().arguments.push_back(last);
    } else if (in.accept("(")) {
      if (depth++ == 0) calls.push_back({.name = lower(last)});
    } else if (in.take(1) == ")" && depth > 0) {
      --depth;
    }
  }
  return calls;
}

/// "NAME" for "${NAME}".
std::string without_braces(const std::string& word) {
  return matches("${*}", word) ? word.substr(2, word.size() - 3) : word;
}

/// Reads a project's CMake files one after another.
class CMakeReader {
 public:
  explicit CMakeReader(BuildFiles& result) : result_(&result) {}

  void read(const fs::path& file, std::string_view text) {
    file_ = file;
    conditions_.clear();
    for (const Call& call : calls_in(text, BuildLanguage::CMake)) {
      follow_branches(call);
      if (!call.arguments.empty()) note(call.name, call.arguments);
    }
  }

  /// A name that is only tested is an option too, unless the project sets it itself.
  void finish() {
    for (BuildOption& option : options_) {
      const bool is_cmakes = option.kind == BuildOption::Kind::CMakeDefinition;
      if (is_cmakes && assigned_.contains(option.name) && !declared_.contains(option.name)) continue;
      result_->options.push_back(std::move(option));
    }
  }

 private:
  BuildOption& option(const std::string& spelt) {
    const auto [entry, is_new] = index_.try_emplace(spelt, options_.size());
    if (!is_new) return options_[entry->second];
    const bool is_variable = matches_any({"ENV{*}", "$ENV{*}"}, spelt);
    return options_.emplace_back(BuildOption{
        .kind = is_variable ? BuildOption::Kind::Variable : BuildOption::Kind::CMakeDefinition,
        .name = is_variable ? std::string(split_once(split_once(spelt, "{").second, "}").first) : spelt,
        .file = file_,
        .is_only_tested = true});
  }

  void declare(const std::string& name, const std::string& default_value) {
    if (!declared_.insert(name).second) return;
    BuildOption& declared = option(name);
    declared.file = file_;
    declared.default_value = default_value;
    declared.is_only_tested = false;
  }

  void follow_branches(const Call& call) {
    const std::string alone = call.arguments.size() == 1 ? without_braces(call.arguments.front()) : "";
    if (call.name == "if") conditions_.push_back(alone);
    if (conditions_.empty()) return;
    if (call.name == "elseif" || call.name == "else") conditions_.back() = call.name == "else" ? "" : alone;
    if (call.name == "endif") conditions_.pop_back();
  }

  void note_condition(const Strings& words) {
    for (size_t i = 0; i < words.size(); ++i) {
      const bool is_compared =
          i + 2 < words.size() && (words[i + 1] == "STREQUAL" || words[i + 1] == "MATCHES");
      // What follows any other keyword is a value, a target or a path.
      if (i > 0 && !contains(Strings{"NOT", "AND", "OR", "DEFINED"}, words[i - 1])) continue;
      BuildOption& tested = option(without_braces(words[i]));
      if (!is_compared) continue;
      std::string values = words[i + 2];
      // Such a pattern as ^(HIP|hip)$ only lists them.
      std::erase_if(values, [](char c) { return std::string_view("^()$").contains(c); });
      for (const std::string& value : words[i + 1] == "MATCHES" ? split(values, '|') : Strings{words[i + 2]})
        add_unique(tested.values, value);
    }
  }

  /// Whether a condition is `NOT NAME` or `NOT DEFINED NAME`.
  static bool asks_whether_unset(const Strings& words) {
    return words.front() == "NOT" && (words.size() == 2 || (words.size() == 3 && words[1] == "DEFINED"));
  }

  void note(const std::string& command, const Strings& words) {
    const std::string second = words.size() > 1 ? words[1] : "";
    const auto mention = [&](const std::string& name) {
      result_->mentions.push_back({.language = BuildLanguage::CMake,
                                   .name = name,
                                   .file = file_,
                                   .conditions = conditions_,
                                   .is_language = command == "project" || command == "enable_language"});
    };
    if (command == "option" || command.ends_with("_option")) {
      declare(words.front(), words.size() > 2 ? words[2] : "OFF");
    } else if (command == "set" && contains(words, "CACHE") && !contains(words, "FORCE") &&
               !contains(words, "INTERNAL")) {
      declare(words.front(), second);
    } else if (command == "set") {
      // A default, given where the user gave no value, leaves it an option.
      if (!contains(undefined_, words.front())) assigned_.insert(words.front());
    } else if (command == "set_property" && words.front() == "CACHE" && contains(words, "STRINGS")) {
      append(option(second).values, words | std::views::drop(2));
    } else if (command == "if" || command == "elseif") {
      if (asks_whether_unset(words)) undefined_.push_back(words.back());
      note_condition(words);
    } else if (command == "find_package") {
      mention(words.front());
    } else if (contains(Strings{"enable_language", "check_language", "project", "target_link_libraries"},
                        command)) {
      const bool starts_with_a_name = !command.ends_with("_language");
      for (const std::string& word : words | std::views::drop(starts_with_a_name ? 1 : 0)) mention(word);
    }
  }

  BuildFiles* result_;
  fs::path file_;
  Strings conditions_;
  std::vector<BuildOption> options_;
  std::map<std::string, size_t> index_;
  std::set<std::string> declared_;
  std::set<std::string> assigned_;
  Strings undefined_;
};

BuildOption meson_option(const Strings& words, const fs::path& file) {
  BuildOption option = {.kind = BuildOption::Kind::MesonOption, .name = words.front(), .file = file};
  std::string key;
  std::string type;
  for (const std::string& word : words | std::views::drop(1)) {
    if (contains(Strings{"type", "value", "choices", "description", "yield", "deprecated"}, word)) {
      key = word;
    } else if (key == "choices") {
      option.values.push_back(word);
    } else if (key == "type" || key == "value") {
      (key == "type" ? type : option.default_value) = word;
    }
  }
  if (type == "feature") option.values = {"enabled", "disabled"};
  if (type == "boolean") option.values = {"true", "false"};
  if (type == "boolean" && option.default_value.empty()) option.default_value = "true";
  return option;
}

/// setup.py, the scripts that other backends run, and the project's own backend if it has one.
Strings build_scripts_of(const ProjectTree& project) {
  Strings scripts;
  for (const fs::path& file : project.named({"setup.py", "build*.py", "*_build.py"})) {
    if (!file.has_parent_path()) scripts.push_back(file);
  }
  const Value& system = project.pyproject["build-system"];
  const std::string module = replace_all(split_once(system["build-backend"].text(), ":").first, ".", "/");
  for (const fs::path folder : system["backend-path"].texts()) {
    for (const fs::path& file : {folder / (module + ".py"), folder / module / "__init__.py"}) {
      if (project.has(file.lexically_normal())) add_unique(scripts, file.lexically_normal());
    }
  }
  return scripts;
}

void add_python(const Value& script, BuildFiles& result) {
  const fs::path file = script["file"].text();
  result.files.push_back(file);
  if (!script["error"].is_null()) result.unread.push_back(fmt("{}: {}", file, script["error"].text()));
  if (file == "setup.py") result.setup = script["setup"];
  for (const Value& variable : script["variables"].items()) {
    result.options.push_back({.name = variable["name"].text(),
                              .file = file,
                              .default_value = variable["default"].text(),
                              .values = variable["compared_with"].texts()});
  }
  for (const std::string& module : script["imports"].texts()) add_unique(result.imports, module);
  for (const std::string& name : script["names"].texts())
    result.mentions.push_back({.name = name, .file = file});
}

}  // namespace

BuildFiles BuildFiles::read(const ProjectTree& project, const std::function<fs::path()>& python) {
  BuildFiles result;
  if (const Strings scripts = build_scripts_of(project); !scripts.empty()) {
    Strings argv = {python(),      "-I", "-S",
                    "-Wignore",    "-c", std::string(shipped("src/importers/read_setup.py")),
                    project.folder};
    append(argv, scripts);
    const Value answer = parse_json(sys::run_to("read " + scripts.front(), {.argv = argv}), scripts.front());
    for (const Value& script : answer.items()) add_python(script, result);
  }
  const auto texts_of = [&](const Strings& names) {
    const Paths files = project.named(names);
    append(result.files, files);
    return mapped(files, [&](const fs::path& file) { return std::pair(file, project.text_of(file)); });
  };
  // A project may have such files only for those who use it from C++.
  const std::string backend = project.pyproject["build-system"]["build-backend"].text();
  if (matches_any({"scikit_build*", "*cmake*"}, backend) ||
      result.mention(BuildLanguage::Python,
                     {"cmake", "cmake[ .]*", "-dcmake_*", "skbuild*", "scikit_build*"}))
    result.add_cmake(texts_of({"CMakeLists.txt", "*.cmake"}));
  if (backend == "mesonpy" || result.mention(BuildLanguage::Python, {"meson", "mesonpy*"}))
    result.add_meson(texts_of({"meson.build", "meson.options", "meson_options.txt"}));
  return result;
}

void BuildFiles::add_cmake(const Texts& texts) {
  CMakeReader reader(*this);
  for (const auto& [file, text] : texts) reader.read(file, text);
  reader.finish();
}

void BuildFiles::add_meson(const Texts& texts) {
  for (const auto& [file, text] : texts) {
    for (const Call& call : calls_in(text, BuildLanguage::Meson)) {
      // The options of a subproject are set under its name, by its parent.
      if (call.name == "option" && !call.arguments.empty() && !file.has_parent_path())
        options.push_back(meson_option(call.arguments, file));
      if (file.filename() != "meson.build") continue;
      for (const std::string& word : call.arguments)
        mentions.push_back({.language = BuildLanguage::Meson, .name = word, .file = file});
    }
  }
}

bool BuildFiles::mention(BuildLanguage language, const Strings& globs) const {
  return std::ranges::any_of(mentions, [&](const Mention& each) {
    return each.language == language && matches_any(globs, lower(each.name));
  });
}

}  // namespace wheelsmith::importers
