#include "wheel/python_source.hpp"

#include <array>
#include <set>
#include <span>

#include "base/scanner.hpp"

namespace wheelsmith::wheel {
namespace {

using When = ImportStatement::When;
using Tokens = std::span<const std::string_view>;

constexpr bool is_name_character(char c) {
  return is_word_character(c) || static_cast<unsigned char>(c) >= 0x80;
}

bool is_name(std::string_view token) { return is_name_character(token[0]) && !is_digit(token[0]); }

/// Splits Python into logical lines of names and marks. A string literal becomes one quotation mark.
class Lines {
 public:
  Lines(std::string_view text, Strings& library_names)
      : in_(without_bom(text)), library_names_(&library_names) {}

  /// False at the end of the text.
  bool next() {
    tokens_.clear();
    while (tokens_.empty() && !in_.done()) {
      indent_ = in_.take_while([](char c) { return c == ' ' || c == '\t'; }).size();
      read_line();
    }
    return !tokens_.empty();
  }
  size_t indent() const { return indent_; }
  Tokens tokens() const { return tokens_; }

 private:
  void read_line() {
    for (size_t depth = 0; !in_.done();) {
      const char next = in_.peek();
      if (is_name_character(next)) {
        tokens_.push_back(in_.take_while([](char c) { return is_name_character(c); }));
      } else if (next == '"' || next == '\'') {
        read_string();
      } else if (next == '#') {
        in_.take_until("\n");
      } else if (next == '\\') {
        if (!in_.accept("\\\r\n")) in_.take(2);
      } else if (is_space(next)) {
        in_.take(1);
        if (next == '\n' && depth == 0) return;
      } else {
        tokens_.push_back(in_.take(1));
        if (next == '(' || next == '[' || next == '{') ++depth;
        if ((next == ')' || next == ']' || next == '}') && depth > 0) --depth;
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
    if (text.size() < longest_path && !text.contains(' ') &&
        (base_name(text).starts_with("lib") || text.ends_with(".so") || text.contains(".so.")))
      library_names_->emplace_back(base_name(text));
  }

  Scanner in_;
  Strings* library_names_;
  size_t indent_ = 0;
  std::vector<std::string_view> tokens_;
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

class Reader {
 public:
  explicit Reader(bool is_package) : is_package_(is_package) {}

  PythonSource read(std::string_view text) && {
    for (Lines lines(text, source_.library_names); lines.next();) read_line(lines.indent(), lines.tokens());
    for (; !blocks_.empty(); blocks_.pop_back()) close(blocks_.back(), "");
    source_.identifiers.assign(identifiers_.begin(), identifiers_.end());
    return std::move(source_);
  }

 private:
  struct Block {
    size_t indent = 0;
    std::string_view keyword;
    When outside = When::Always;
    When inside = When::Always;
    /// For `try` and its handlers: the imports of the body that are not under a further condition.
    std::vector<size_t> attempted;
    bool raises = false;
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
    for (const size_t index : block.attempted) source_.imports[index].when = block.outside;
  }

  void read_line(size_t indent, Tokens tokens) {
    std::vector<size_t> attempted;
    while (!blocks_.empty() && blocks_.back().indent >= indent) {
      const bool goes_on = blocks_.back().indent == indent;
      Block& last = blocks_.back();
      close(last, goes_on ? tokens[0] : "");
      if (goes_on && tokens[0] == "except" && (last.keyword == "try" || last.raises))
        attempted = std::move(last.attempted);
      blocks_.pop_back();
    }
    if (opens_block(tokens)) tokens = open_block(indent, tokens, std::move(attempted));
    while (!tokens.empty()) {
      const auto count = static_cast<size_t>(std::ranges::find(tokens, ";") - tokens.begin());
      if (count > 0) read_statement(tokens.first(count));
      tokens = tokens.subspan(std::min(count + 1, tokens.size()));
    }
  }

  /// Returns what follows the colon on the same line.
  Tokens open_block(size_t indent, Tokens tokens, std::vector<size_t> attempted) {
    size_t count = 0;
    for (int depth = 0; count < tokens.size() && (depth > 0 || tokens[count] != ":"); ++count)
      depth += static_cast<int>(std::string_view("([{").contains(tokens[count])) -
               static_cast<int>(std::string_view(")]}").contains(tokens[count]));
    note_names(tokens.first(count));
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
                       .attempted = std::move(attempted)});
    return tokens.subspan(std::min(count + 1, tokens.size()));
  }

  When when() const { return blocks_.empty() ? When::Always : blocks_.back().inside; }

  void add(std::string module, Strings names) {
    if (!blocks_.empty() && blocks_.back().keyword == "try")
      blocks_.back().attempted.push_back(source_.imports.size());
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
      source_.makes_names = source_.makes_names || tokens.back() == "*";
      if (module == "." && !contains(tokens, "as")) return;
    }
    note_names(tokens);
  }

  void note_names(Tokens tokens) {
    for (size_t i = 0; i < tokens.size(); ++i) {
      const std::string_view token = tokens[i];
      if (!is_name(token)) continue;
      if (is_package_) identifiers_.insert(token);
      const std::string_view next = i + 1 < tokens.size() ? tokens[i + 1] : "";
      const bool is_of_sys = i >= 2 && tokens[i - 2].ends_with("sys");
      source_.mentions_rtld_global = source_.mentions_rtld_global || token == "RTLD_GLOBAL";
      source_.makes_modules = source_.makes_modules || token == "meta_path" || token == "declare_namespace" ||
                              (token == "modules" && is_of_sys) || (token == "__path__" && next != "[");
      source_.makes_names = source_.makes_names || token == "__getattr__" ||
                            (next == "(" && (token == "globals" || token == "locals" || token == "vars" ||
                                             token == "exec" || token == "setattr"));
    }
  }

  bool is_package_;
  PythonSource source_;
  std::vector<Block> blocks_;
  std::set<std::string_view> identifiers_;
};

}  // namespace

PythonSource PythonSource::scan(std::string_view text, bool is_package) {
  return Reader(is_package).read(text);
}

}  // namespace wheelsmith::wheel
