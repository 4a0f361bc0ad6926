#include "wheel/python_source.hpp"

#include <array>
#include <ranges>
#include <set>
#include <span>

#include "base/scanner.hpp"

namespace wheelsmith::wheel {
namespace {

using When = ImportStatement::When;
using Tokens = std::span<const std::string_view>;

constexpr auto name_characters = [] {
  std::array<bool, 256> table = {};
  for (size_t i = 0; i < table.size(); ++i)
    table.at(i) = i >= 0x80 || is_word_character(static_cast<char>(i));
  return table;
}();

constexpr bool is_name_character(char c) { return name_characters.at(static_cast<unsigned char>(c)); }

bool is_name(std::string_view token) { return is_name_character(token[0]) && !is_digit(token[0]); }

int change_of_depth(std::string_view token) {
  const char mark = token[0];
  return static_cast<int>(mark == '(' || mark == '[' || mark == '{') -
         static_cast<int>(mark == ')' || mark == ']' || mark == '}');
}

bool may_name_library(std::string_view text) {
  return base_name(text).starts_with("lib") || text.ends_with(".so") || text.contains(".so.");
}

Routine routine_named(std::string_view name) {
  return std::max(static_cast<Routine>(std::hash<std::string_view>()(name)), library_opener + 1);
}

/// Splits Python into logical lines of names and marks. A string literal becomes one quotation mark.
class Lines {
 public:
  Lines(std::string_view text, PythonSource& source) : in_(without_bom(text)), source_(&source) {}

  /// False at the end of the text.
  bool next() {
    tokens_.clear();
    words_.clear();
    while (tokens_.empty() && !in_.done()) {
      indent_ = in_.take_while([](char c) { return c == ' ' || c == '\t'; }).size();
      read_line();
    }
    return !tokens_.empty();
  }
  size_t indent() const { return indent_; }
  Tokens tokens() const { return tokens_; }
  /// The line's string literals that could be a path or a name.
  Tokens words() const { return words_; }

 private:
  void read_line() {
    for (int depth = 0; !in_.done();) {
      const char next = in_.peek();
      if (is_name_character(next)) {
        tokens_.push_back(in_.take_while([](char c) { return is_name_character(c); }));
      } else if (next == '"' || next == '\'') {
        read_string();
      } else if (next == '#') {
        in_.take_until("\n");
      } else if (next == '\\') {
        if (!in_.accept("\\\r\n")) in_.take(2);
      } else if (next == ' ') {
        in_.take_while([](char c) { return c == ' '; });
      } else if (is_space(next)) {
        in_.take(1);
        if (next == '\n' && depth == 0) return;
      } else {
        tokens_.push_back(in_.take(1));
        depth = std::max(depth + change_of_depth(tokens_.back()), 0);
      }
    }
  }

  void read_string() {
    const char mark = in_.peek();
    const bool is_long = in_.rest().starts_with(mark == '"' ? R"(""")" : "'''");
    const std::string_view quote = in_.take(is_long ? 3 : 1);
    const std::string_view start = in_.rest();
    while (!in_.done() && (in_.peek() != mark || !in_.rest().starts_with(quote)) &&
           (is_long || in_.peek() != '\n')) {
      if (in_.peek() != '\\') {
        in_.take(1);
      } else if (!in_.accept("\\\r\n")) {
        in_.take(2);
      }
      in_.take_while([&](char c) { return c != mark && c != '\\' && c != '\n'; });
    }
    const std::string_view text = start.substr(0, start.size() - in_.rest().size());
    in_.accept(quote);
    tokens_.emplace_back("\"");
    constexpr size_t longest_path = 200;
    if (text.size() >= longest_path || text.contains(' ')) return;
    words_.push_back(text);
    if (text == "LD_PRELOAD" || text.starts_with("LD_PRELOAD=")) source_->mentions_ld_preload = true;
    if (may_name_library(text)) source_->library_names.push_back(std::string(base_name(text)));
    if (text == "RTLD_GLOBAL") source_->mentions_rtld_global = true;
  }

  Scanner in_;
  PythonSource* source_;
  size_t indent_ = 0;
  std::vector<std::string_view> tokens_;
  std::vector<std::string_view> words_;
};

/// The dotted names of "a.b as c, d".
Strings names_in(Tokens tokens) {
  Strings names = {""};
  bool is_alias = false;
  for (const std::string_view token : tokens) {
    if (token == ",") names.emplace_back();
    is_alias = token == "as" || (is_alias && token != ",");
    if (!is_alias && (is_name(token) || token == "." || token == "*")) names.back() += token;
  }
  std::erase(names, "");
  return names;
}

std::string_view token_at(Tokens tokens, size_t index) { return index < tokens.size() ? tokens[index] : ""; }

/// The position of the last `=` outside brackets; the end if there is none.
size_t end_of_targets(Tokens tokens) {
  size_t end = tokens.size();
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    depth += change_of_depth(tokens[i]);
    if (depth == 0 && tokens[i] == "=") end = i;
  }
  return end;
}

/// Whether the list or dictionary that is named at that position is assigned to, or has a method called that
/// adds to it.
bool is_changed(Tokens tokens, size_t index) {
  constexpr auto adders =
      std::to_array<std::string_view>({"append", "extend", "insert", "update", "setdefault", "__setitem__"});
  size_t next = index + 1;
  if (token_at(tokens, next) == ".") return contains(adders, token_at(tokens, next + 1));
  if (token_at(tokens, next) == "[") {
    for (int depth = 1; ++next < tokens.size() && depth > 0;) depth += change_of_depth(tokens[next]);
  }
  if (token_at(tokens, next) == "+" || token_at(tokens, next) == "|") ++next;
  const bool is_annotated = index == 0 && token_at(tokens, next) == ":";
  return is_annotated || (token_at(tokens, next) == "=" && token_at(tokens, next + 1) != "=");
}

bool is_given_to_unknown_function(Tokens tokens, size_t index) {
  constexpr auto readers =
      std::to_array<std::string_view>({"iter_modules", "walk_packages", "list", "iter", "len"});
  const std::string_view next = token_at(tokens, index + 1);
  const bool is_argument = (next == ")" || next == ",") && contains(tokens.first(index), "(");
  return is_argument && std::ranges::none_of(tokens.first(index), [&](std::string_view token) {
           return contains(readers, token);
         });
}

bool is_sys_modules(Tokens tokens, size_t index) {
  return tokens[index] == "modules" && index >= 2 && tokens[index - 2].ends_with("sys");
}

bool makes_modules(Tokens tokens, size_t index) {
  const std::string_view token = tokens[index];
  if (token == "meta_path" || token == "declare_namespace") return true;
  if (token == "__path__") return is_changed(tokens, index) || is_given_to_unknown_function(tokens, index);
  if (!is_sys_modules(tokens, index)) return false;
  // Whatever is handed the whole dictionary may change it.
  const std::string_view next = token_at(tokens, index + 1);
  return is_changed(tokens, index) || (next != "." && next != "[" && token_at(tokens, index - 3) != "in");
}

/// Whether the tokens from that position on are `globals().update(X.__dict__)` or
/// `globals().update(vars(X))`.
bool copies_namespace(Tokens tokens, size_t index) {
  return tokens[index] == "globals" && token_at(tokens, index + 4) == "update" &&
         (contains(tokens.subspan(index), "__dict__") || contains(tokens.subspan(index), "vars"));
}

bool makes_names(Tokens tokens, size_t index) {
  constexpr auto functions =
      std::to_array<std::string_view>({"globals", "locals", "vars", "exec", "setattr"});
  return tokens[index] == "__getattr__" ||
         (token_at(tokens, index + 1) == "(" && contains(functions, tokens[index])) ||
         (is_sys_modules(tokens, index) && token_at(tokens, index + 2) == "__name__");
}

/// Returns the first token of the argument, if a function of importlib.metadata or pkg_resources is called
/// at that position.
std::string_view argument_of_metadata_query(Tokens tokens, size_t index) {
  if (token_at(tokens, index + 1) != "(") return "";
  const std::string_view name = tokens[index];
  const bool is_query = name.ends_with("version") || name.ends_with("distribution") || name == "metadata";
  return is_query ? token_at(tokens, index + 2) : "";
}

bool is_library_opener(std::string_view name, bool is_called) {
  // Each of the words below has one of these pairs, and few other names do.
  const auto is_telling = [](char one, char next) {
    return (one == 'd' && next == 'l') || (one == 'D' && next == 'L') || (one == 'o' && next == 'a');
  };
  if (std::ranges::adjacent_find(name, is_telling) == name.end()) return false;
  const auto has = [&](std::string_view lower, std::string_view title) {
    return name.contains(lower) || name.contains(title);
  };
  return has("dll", "DLL") || name.contains("dlopen") || name == "LoadLibrary" ||
         (is_called && has("load", "Load") &&
          (has("lib", "Lib") || has("shared", "Shared") || has("native", "Native")));
}

/// RTLD_GLOBAL, alone or with RTLD_LAZY or RTLD_NOW.
bool has_global_mode(Tokens tokens) {
  constexpr auto modes = std::to_array<std::string_view>({"256", "257", "258", "0x100", "0x101", "0x102"});
  return std::ranges::any_of(tokens, [&](std::string_view token) { return contains(modes, token); });
}

class Reader {
 public:
  explicit Reader(bool is_package) : is_package_(is_package) {}

  PythonSource read(std::string_view text) && {
    for (Lines lines(text, source_); lines.next();) {
      read_line(lines.indent(), lines.tokens());
      // A literal that stands alone is a docstring.
      if (!lines.words().empty() && lines.tokens().size() > 1) note_words(lines.words(), lines.tokens());
    }
    if (!source_.kernel_sources_read.empty() && !text.contains("__file__") && !text.contains("__path__") &&
        !text.contains("resources"))
      source_.kernel_sources_read = Strings();
    if (!source_.metadata_names.empty() && !text.contains("metadata") && !text.contains("pkg_resources"))
      source_.metadata_names = Strings();
    for (; !blocks_.empty(); leave_block()) close(blocks_.back(), "");
    std::ranges::sort(calls_);
    source_.calls = std::vector(calls_.begin(), std::ranges::unique(calls_).begin());
    source_.identifiers = Strings(identifiers_.begin(), identifiers_.end());
    source_.bound_names = Strings(bound_names_.begin(), bound_names_.end());
    return std::move(source_);
  }

 private:
  /// What the body of a `try` does that its handlers may or may not forgive.
  struct Attempts {
    std::vector<size_t> imports;  ///< The positions of those that are not under a further condition.
    std::vector<Call> calls;
  };

  struct Block {
    size_t indent = 0;
    std::string_view keyword;
    When outside = When::Always;
    When inside = When::Always;
    Attempts attempted;  ///< For `try` and its handlers.
    Routine routine = module_level;
    std::string_view class_name;
    bool raises = false;
    bool earlier_branches_raise = false;  ///< For `elif` and `else`.
  };

  static bool opens_block(Tokens tokens) {
    constexpr auto keywords = std::to_array<std::string_view>(
        {"if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "async", "class"});
    return tokens.back() == ":" || contains(keywords, tokens[0]);
  }

  /// A handler that raises does not do without the import, and neither does a `try` with no handler.
  void close(const Block& block, std::string_view next_keyword) {
    const bool insists = (block.keyword == "except" && block.raises && next_keyword != "except") ||
                         (block.keyword == "try" && next_keyword == "finally");
    if (!insists) return;
    for (const size_t index : block.attempted.imports) source_.imports[index].when = block.outside;
    append(calls_, block.attempted.calls);
  }

  /// A block raises if an `if` in it does so in every branch.
  void leave_block() {
    const Block& last = blocks_.back();
    const bool always_raises = last.keyword == "else" && last.raises && last.earlier_branches_raise;
    blocks_.pop_back();
    if (always_raises && !blocks_.empty()) blocks_.back().raises = true;
  }

  void read_line(size_t indent, Tokens tokens) {
    Attempts attempted;
    bool branches_raise = false;
    while (!blocks_.empty() && blocks_.back().indent >= indent) {
      const bool goes_on = blocks_.back().indent == indent;
      Block& last = blocks_.back();
      close(last, goes_on ? tokens[0] : "");
      if (goes_on && tokens[0] == "except" && (last.keyword == "try" || last.raises))
        attempted = std::move(last.attempted);
      branches_raise = last.raises && (last.keyword == "if" || last.earlier_branches_raise);
      leave_block();
    }
    if (opens_block(tokens)) {
      const bool is_branch = tokens[0] == "elif" || tokens[0] == "else";
      tokens = open_block(indent, tokens, std::move(attempted));
      blocks_.back().earlier_branches_raise = is_branch && branches_raise;
    }
    while (!tokens.empty()) {
      const auto count = static_cast<size_t>(std::ranges::find(tokens, ";") - tokens.begin());
      if (count > 0) read_statement(tokens.first(count));
      tokens = tokens.subspan(std::min(count + 1, tokens.size()));
    }
  }

  /// Returns what follows the colon on the same line.
  Tokens open_block(size_t indent, Tokens tokens, Attempts attempted) {
    size_t count = 0;
    for (int depth = 0; count < tokens.size() && (depth > 0 || tokens[count] != ":"); ++count)
      depth += change_of_depth(tokens[count]);
    note_names(tokens.first(count));
    note_bindings(tokens.first(count));
    const std::string_view keyword = tokens[0];
    const When outside = when();
    When inside = std::min(outside, When::Sometimes);
    if (keyword == "class" || keyword == "finally") inside = outside;
    if (keyword == "try" || (keyword == "with" && contains(tokens.first(count), "suppress")))
      inside = When::Guarded;
    blocks_.push_back({.indent = indent,
                       .keyword = keyword,
                       .outside = outside,
                       .inside = inside,
                       .attempted = std::move(attempted),
                       .routine = routine_opened_by(tokens),
                       .class_name = keyword == "class" ? token_at(tokens, 1) : ""});
    return tokens.subspan(std::min(count + 1, tokens.size()));
  }

  Routine routine() const { return blocks_.empty() ? module_level : blocks_.back().routine; }

  /// An inner function counts as part of the outer one.
  Routine routine_opened_by(Tokens tokens) const {
    const size_t at = tokens[0] == "async" ? 1 : 0;
    if (routine() != module_level || token_at(tokens, at) != "def") return routine();
    const std::string_view name = token_at(tokens, at + 1);
    const bool constructs = name == "__init__" || name == "__new__" || name == "__post_init__";
    return routine_named(constructs && !blocks_.empty() ? blocks_.back().class_name : name);
  }

  /// A call in a `try` counts only once its handlers turn out to raise.
  void note_call(Routine callee) {
    const Call call = {.caller = routine(), .callee = callee};
    for (Block& block : std::views::reverse(blocks_)) {
      if (block.keyword == "def") break;
      if (block.keyword == "try") block.attempted.calls.push_back(call);
      if (block.keyword == "try" ||
          (block.keyword == "with" && block.inside < block.outside && block.inside == When::Guarded))
        return;
    }
    calls_.push_back(call);
  }

  When when() const { return blocks_.empty() ? When::Always : blocks_.back().inside; }

  void add(std::string module, Strings names) {
    if (!blocks_.empty() && blocks_.back().keyword == "try")
      blocks_.back().attempted.imports.push_back(source_.imports.size());
    source_.imports.push_back({.module = std::move(module), .names = std::move(names), .when = when()});
  }

  void read_statement(Tokens tokens) {
    if (tokens[0] == "raise" && !blocks_.empty()) blocks_.back().raises = true;
    if (tokens[0] == "import") {
      for (std::string& module : names_in(tokens.subspan(1))) add(std::move(module), {});
    }
    const auto split = tokens[0] == "from" ? std::ranges::find(tokens, "import") : tokens.end();
    if (split != tokens.end()) {
      const std::string module = join(names_in({tokens.begin() + 1, split}), "");
      add(module, names_in({split + 1, tokens.end()}));
      for (auto token = split; is_package_ && token + 1 != tokens.end(); ++token) {
        if (*token == "as") bound_names_.insert(token[1]);
      }
      if (module == "." && !contains(tokens, "as")) return;
    } else {
      note_bindings(tokens);
    }
    note_names(tokens);
  }

  /// Errs towards taking a name for defined.
  void note_bindings(Tokens tokens) {
    if (!is_package_) return;
    const size_t end = end_of_targets(tokens);
    for (size_t i = 0; i < tokens.size(); ++i) {
      const std::string_view before = token_at(tokens, i - 1);
      const std::string_view next = token_at(tokens, i + 1);
      const bool is_declared =
          before == "def" || before == "type" || before == "class" || before == "as" || tokens[0] == "import";
      const bool is_only_used = next == "." || next == "(" || next == "[" || (i > end && next != ":");
      if (is_name(tokens[i]) && (is_declared || !is_only_used)) bound_names_.insert(tokens[i]);
    }
  }

  /// Notes what the name at this position says of the whole file.
  void note_traits(Tokens tokens, size_t i) {
    const std::string_view token = tokens[i];
    if (token == "RTLD_GLOBAL") source_.mentions_rtld_global = true;
    if (token == "__all__") source_.lists_exports = true;
    if (token == "import_module" || token == "__import__") source_.imports_by_name = true;
    if (const std::string_view argument = argument_of_metadata_query(tokens, i);
        argument == "__package__" || (argument == "__name__" && is_package_))
      source_.metadata_names.push_back("__name__");
    source_.copies_namespace = source_.copies_namespace || copies_namespace(tokens, i);
    source_.makes_modules = source_.makes_modules || makes_modules(tokens, i);
    source_.makes_names = source_.makes_names || makes_names(tokens, i);
  }

  void note_names(Tokens tokens) {
    bool opens_library = false;
    for (size_t i = 0; i < tokens.size(); ++i) {
      const std::string_view token = tokens[i];
      if (!is_name(token)) continue;
      if (is_package_) identifiers_.insert(token);
      note_traits(tokens, i);
      const bool is_called = token_at(tokens, i + 1) == "(";
      const bool is_defined = token_at(tokens, i - 1) == "def" || token_at(tokens, i - 1) == "class";
      const bool is_opener = is_library_opener(token, is_called);
      opens_library = opens_library || is_opener;
      if (is_called && !is_defined) note_call(routine_named(token));
      if (is_opener && !is_defined && tokens[0] != "from" && tokens[0] != "import") note_call(library_opener);
    }
    source_.opens_libraries = source_.opens_libraries || opens_library;
    if (opens_library && has_global_mode(tokens)) source_.mentions_rtld_global = true;
  }

  void note_opened(std::string_view name, Tokens statement) {
    source_.opened_names.push_back(std::string(name));
    if (blocks_.empty() && !contains(statement, "if") && !contains(statement, "lambda"))
      source_.always_opened_names.push_back(std::string(name));
  }

  void note_words(Tokens words, Tokens tokens) {
    bool opens = false;
    bool reads = false;
    bool asks_metadata = false;
    for (size_t i = 0; i < tokens.size(); ++i) {
      const std::string_view token = tokens[i];
      opens = opens || token == "import_module" || is_library_opener(token, token_at(tokens, i + 1) == "(");
      reads = reads || token == "read" || token == "read_text" || token == "read_bytes";
      asks_metadata = asks_metadata || argument_of_metadata_query(tokens, i) == "\"";
    }
    for (const std::string_view word : words) {
      const std::string_view name = base_name(word);
      if (may_name_library(word))
        source_.library_mentions.push_back({.text = std::string(name), .routine = routine()});
      if (opens) note_opened(name, tokens);
      if (asks_metadata) source_.metadata_names.push_back(std::string(word));
      // A pattern, or the end of a name, stands for no one file.
      if (!is_kernel_source(name) || name.starts_with('.') ||
          name.find_first_of("{}*?%$") != std::string_view::npos)
        continue;
      source_.kernel_sources.push_back(std::string(name));
      if (reads) source_.kernel_sources_read.push_back(std::string(name));
    }
  }

  bool is_package_;
  PythonSource source_;
  std::vector<Block> blocks_;
  std::vector<Call> calls_;
  std::set<std::string_view> identifiers_;
  std::set<std::string_view> bound_names_;
};

}  // namespace

bool is_kernel_source(std::string_view name) {
  return name.ends_with(".cu") || name.ends_with(".cuh") || name.ends_with(".hip") || name.ends_with(".cl");
}

PythonSource PythonSource::scan(std::string_view text, bool is_package) {
  return Reader(is_package).read(text);
}

}  // namespace wheelsmith::wheel
