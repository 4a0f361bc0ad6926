#include "importers/python_literal.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "importers/python_tokens.hpp"

namespace wheelsmith::importers {
namespace {

using TokenKind = PythonToken::Kind;

class Reader {
 public:
  Reader(std::vector<PythonToken> tokens, std::string file)
      : tokens_(std::move(tokens)), file_(std::move(file)) {}

  PythonLiteral read(std::string_view name) && {
    while (!accept_assignment_to(name)) {
      if (++next_ == tokens_.size()) fail("{}: there is no '{} = ...' in it", file_, name);
    }
    result_.value = value();
    for (; next_ < tokens_.size(); ++next_) result_.is_used_later |= tokens_[next_].is(name);
    return std::move(result_);
  }

 private:
  [[noreturn]] void refuse(std::string_view message) { fail("{}:{}: {}", file_, peek().line, message); }

  bool accept_assignment_to(std::string_view name) {
    if (!tokens_[next_].is(name) || tokens_[next_].column != 0) return false;
    size_t sign = next_ + 1;
    const bool is_annotated = tokens_[sign].is(":");
    while (is_annotated && !tokens_[sign].is("=") && tokens_[sign].kind != TokenKind::StatementEnd) ++sign;
    if (!tokens_[sign].is("=")) return false;
    next_ = sign + 1;
    return true;
  }

  /// Passes over comments, and keeps them for the strings that they are about.
  const PythonToken& peek() {
    for (; tokens_[next_].kind == TokenKind::Comment; ++next_) {
      const auto& [kind, text, line, column] = tokens_[next_];
      if (line == line_of_last_string_) {
        result_.comments_beside[line] = text;
      } else if (std::ranges::any_of(text, is_letter) && !text.starts_with('"') && !text.starts_with('\'')) {
        block_.push_back(text);
      }
    }
    return tokens_[next_];
  }

  bool accept(std::string_view sign) {
    if (!peek().is(sign)) return false;
    ++next_;
    return true;
  }

  /// Neighbouring strings are one, as in Python.
  std::string strings() {
    if (!block_.empty()) result_.comments_above[peek().line] = join(std::exchange(block_, {}), " ");
    std::string text;
    for (; peek().kind == TokenKind::String; ++next_) {
      text += tokens_[next_].text;
      line_of_last_string_ = tokens_[next_].line;
    }
    return text;
  }

  Value collection(std::string_view closer) {
    Value::List items;
    Value table = Value::table({});
    while (!accept(closer)) {
      Value item = value();
      if (closer == "}" && accept(":")) {
        table.set(item.text(), value());
      } else {
        items.push_back(std::move(item));
      }
      if (!accept(",") && !peek().is(closer))
        refuse(fmt("expected ',' or '{}'; only plain data can be read", closer));
    }
    block_.clear();
    if (!items.empty() && !table.fields().empty()) refuse("this is neither a dict nor a set");
    return closer == "}" && items.empty() ? table : Value(items);
  }

  Value value() {
    const Place place = {.file = file_, .line = peek().line};
    if (peek().kind == TokenKind::String) return Value(strings()).placed(place);
    for (const auto& [opener, closer] : {std::pair("{", "}"), {"[", "]"}, {"(", ")"}}) {
      if (accept(opener)) return collection(closer).placed(place);
    }
    refuse("expected a string, list or dict; only plain data can be read");
  }

  std::vector<PythonToken> tokens_;
  std::string file_;
  size_t next_ = 0;
  unsigned line_of_last_string_ = 0;
  Strings block_;
  PythonLiteral result_;
};

}  // namespace

PythonLiteral read_python_literal(std::string_view source, std::string_view name, const std::string& file) {
  return Reader(python_tokens(source, file), file).read(name);
}

}  // namespace wheelsmith::importers
