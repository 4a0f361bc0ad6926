#include "importers/python_tokens.hpp"

#include "base/error.hpp"
#include "base/input_diagnostics.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::importers {
namespace {

using TokenKind = PythonToken::Kind;

constexpr int deepest_nesting = 32;

class Tokenizer {
 public:
  Tokenizer(std::string_view source, std::string file)
      : in_(source), file_(std::move(file)), line_start_(source.data()) {}

  std::vector<PythonToken> read() && {
    while (!in_.done()) {
      if (in_.accept("\\\n")) {
        ++line_;
      } else if (in_.accept("\n")) {
        end_line();
      } else if (in_.take_while([](char c) { return c != '\n' && is_space(c); }).empty()) {
        read_token();
      }
    }
    tokens_.push_back({.line = line_});
    return std::move(tokens_);
  }

 private:
  void end_line() {
    if (depth_ == 0 && is_in_statement_) tokens_.push_back({.line = line_});
    is_in_statement_ = depth_ > 0;
    ++line_;
    line_start_ = in_.rest().data();
  }

  void read_token() {
    PythonToken token = {.line = line_, .column = static_cast<size_t>(in_.rest().data() - line_start_)};
    const bool is_number = is_digit(in_.peek());
    token.text = in_.take_while([&](char c) { return is_word_character(c) || (is_number && c == '.'); });
    if (const std::string prefix = lower(token.text);
        (in_.peek() == '"' || in_.peek() == '\'') && prefix.find_first_not_of("bfru") == std::string::npos) {
      token.kind = prefix.contains('f') ? TokenKind::FormatString : TokenKind::String;
      token.text = read_string(prefix.contains('r'));
    } else if (!token.text.empty()) {
      token.kind = is_number ? TokenKind::Number : TokenKind::Name;
    } else if (in_.accept("#")) {
      token.kind = TokenKind::Comment;
      token.text = trim(in_.take_until("\n"));
    } else {
      token.kind = TokenKind::Sign;
      token.text = read_sign();
    }
    is_in_statement_ = is_in_statement_ || token.kind != TokenKind::Comment;
    tokens_.push_back(std::move(token));
  }

  std::string read_sign() {
    if (static_cast<unsigned char>(in_.peek()) >= 0x80) {
      const std::string_view fault = hidden_fault_in(lines(in_.rest()).front());
      fail("{}:{}: {}", file_, line_,
           fault.empty() ? "only ASCII can be read outside strings and comments" : fault);
    }
    std::string sign(in_.take(1));
    if (std::string_view("([{").contains(sign) && ++depth_ > deepest_nesting)
      fail("{}:{}: this is nested too deep", file_, line_);
    if (std::string_view(")]}").contains(sign) && depth_ > 0) --depth_;
    if (std::string_view("=!<>+-*/%|").contains(sign) && in_.accept("=")) sign += '=';
    return sign;
  }

  std::string read_string(bool is_raw) {
    const std::string quote(in_.take(in_.rest().starts_with(std::string(3, in_.peek())) ? 3 : 1));
    std::string text;
    while (!in_.accept(quote)) {
      if (in_.done() || (in_.peek() == '\n' && quote.size() == 1))
        fail("{}:{}: a string is never closed", file_, line_);
      if (in_.accept("\\") && (is_raw || !std::string_view("\\'\"").contains(in_.peek()))) text += '\\';
      if (in_.peek() == '\n') ++line_;
      text += in_.take(1);
    }
    return text;
  }

  Scanner in_;
  std::string file_;
  const char* line_start_;
  unsigned line_ = 1;
  int depth_ = 0;
  bool is_in_statement_ = false;
  std::vector<PythonToken> tokens_;
};

}  // namespace

std::vector<PythonToken> python_tokens(std::string_view source, const std::string& file) {
  return Tokenizer(user_text(source, file), file).read();
}

}  // namespace wheelsmith::importers
