#include "compile/option_lists.hpp"

#include <array>
#include <ranges>

#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::compile {
namespace {

/// Who reads a list of options.
struct Readers {
  bool driver = true;
  bool cache = true;
};

/// A place in a word that names an options file.
struct FileMention {
  size_t at = 0;
  std::string name;
  Readers readers;
};

/// A word of an options file or a variable, and where it is written.
struct WrittenWord {
  std::string value;
  size_t begin = 0;
  size_t end = 0;
};

/// Splits a text as gcc splits an options file.
std::vector<WrittenWord> written_words(std::string_view text) {
  std::vector<WrittenWord> found;
  for (size_t at = 0; at < text.size(); ++at) {
    if (is_space(text[at])) continue;
    WrittenWord word = {.begin = at};
    for (char quote = 0; at < text.size() && (quote != 0 || !is_space(text[at])); ++at) {
      const char c = text[at];
      if (c == '\\' && at + 1 < text.size()) {
        word.value += text[++at];
      } else if (quote == 0 && (c == '"' || c == '\'')) {
        quote = c;
      } else if (c == quote) {
        quote = 0;
      } else {
        word.value += c;
      }
    }
    word.end = at;
    found.push_back(std::move(word));
  }
  return found;
}

std::string as_written(const std::string& value) {
  if (value.find_first_of(" \t\n\"'\\") == std::string::npos) return value;
  return '"' + replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\"") + '"';
}

/// Adds the file, or the list of files, that starts at a place in a word.
void add_files_at(const std::string& word, size_t at, Readers readers, std::vector<FileMention>& found) {
  while (at < word.size()) {
    std::string name = word.substr(at);
    if (!sys::is_file(name)) name = name.substr(0, name.find_first_of(", "));
    if (!sys::is_file(name)) return;
    found.push_back({.at = at, .name = name, .readers = readers});
    at += name.size() + 1;
  }
}

std::vector<FileMention> files_named_by(const Strings& options, size_t index) {
  const auto is_handed_on = [&](size_t at) {
    return at > 0 && (options[at - 1].starts_with("-X") || options[at - 1].ends_with("-options"));
  };
  const std::string& word = options[index];
  const std::string_view previous = index > 0 ? std::string_view(options[index - 1]) : "";
  std::vector<FileMention> found;
  if (word.starts_with("-D")) return found;
  if (previous == "-optf" || previous == "--options-file") {
    add_files_at(word, 0, {.driver = !is_handed_on(index - 1), .cache = !is_handed_on(index - 1)}, found);
  } else if (previous == "--config" || previous.ends_with("-specs")) {
    add_files_at(word, 0, {.driver = false}, found);
  } else if (word.starts_with("--config=") || word.starts_with("-specs=") || word.starts_with("--specs=")) {
    add_files_at(word, word.find('=') + 1, {.driver = false}, found);
  }
  for (const std::string_view mark :
       {"@", "-optf=", "-optf,", "-optf ", "--options-file=", "--options-file,", "--options-file "}) {
    for (size_t at = word.find(mark); at != std::string::npos; at = word.find(mark, at + 1)) {
      if (at > 0 && !std::string_view(",= ").contains(word[at - 1])) continue;
      const bool is_for_driver = at == 0 && !is_handed_on(index);
      add_files_at(word, at + mark.size(), {.driver = is_for_driver, .cache = is_for_driver && mark == "@"},
                   found);
    }
  }
  std::ranges::sort(found, {}, &FileMention::at);
  return found;
}

class OptionEditor {
 public:
  OptionEditor(const fs::path& copies, const OptionEdit& edit) : copies_(&copies), edit_(&edit) {}

  OptionsFiles files;

  /// Returns as many words as it is given.
  Strings edited(Strings options, Readers readers) {
    (*edit_)(options, readers.driver);
    for (size_t index = 0; index < options.size(); ++index) {
      for (const FileMention& file : files_named_by(options, index) | std::views::reverse) {
        const Readers of_file = {.driver = readers.driver && file.readers.driver,
                                 .cache = readers.cache && file.readers.cache};
        options[index].replace(file.at, file.name.size(), edited_file(file.name, of_file));
      }
    }
    return options;
  }

  /// Keeps the spelling of all that does not change.
  std::string edited_text(std::string text, Readers readers) {
    const std::vector<WrittenWord> before = written_words(text);
    const Strings after = edited(mapped(before, &WrittenWord::value), readers);
    for (size_t i = before.size(); i-- > 0;) {
      if (after[i] != before[i].value)
        text.replace(before[i].begin, before[i].end - before[i].begin, as_written(after[i]));
    }
    return text;
  }

 private:
  /// Returns the name to use in place of the file's.
  std::string edited_file(const std::string& name, Readers readers) {
    // A file that names itself is the compiler's to refuse.
    if (contains(open_, name)) return name;
    add_unique(files.all, name);
    if (!readers.cache) add_unique(files.hidden_from_cache, name);
    const std::string before = sys::read_file(name);
    open_.push_back(name);
    const std::string after = edited_text(before, readers);
    open_.pop_back();
    if (after == before) return name;
    const fs::path copy = *copies_ / sys::fingerprint({after});
    sys::write_file(copy, after);
    return copy;
  }

  const fs::path* copies_;
  const OptionEdit* edit_;
  Strings open_;
};

}  // namespace

OptionsFiles edit_options(CompilerCommand& command, const fs::path& copies, const OptionEdit& edit) {
  OptionEditor editor(copies, edit);
  const Strings before(command.argv.begin() + 1, command.argv.end());
  const Strings after = editor.edited(before, {});
  command.argv.resize(1);
  for (size_t i = 0; i < before.size(); ++i) {
    if (!after[i].empty() || before[i].empty()) command.argv.push_back(after[i]);
  }

  constexpr std::array variables = {
      std::pair("NVCC_PREPEND_FLAGS", "nvcc"), std::pair("NVCC_APPEND_FLAGS", "nvcc"),
      std::pair("HIPCC_COMPILE_FLAGS_APPEND", "hipcc"), std::pair("HIPCC_LINK_FLAGS_APPEND", "hipcc"),
      std::pair("CCC_OVERRIDE_OPTIONS", "")};
  for (const auto& [name, owner] : variables) {
    const auto variable = command.environment.find(name);
    const bool is_own = base_name(command.argv.front()) == owner;
    if (variable != command.environment.end() && (is_own || *owner == '\0'))
      variable->second = editor.edited_text(variable->second, {.driver = is_own, .cache = false});
  }
  return editor.files;
}

}  // namespace wheelsmith::compile
