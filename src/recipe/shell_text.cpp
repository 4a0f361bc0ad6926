#include "recipe/shell_text.hpp"

#include <utility>

#include "base/scanner.hpp"

namespace wheelsmith::recipe {
namespace {

enum class Quoting : std::uint8_t {
  None,
  Single,
  Double,
  Backquotes,
  Comment,
  HereDocument,
  LiteralHereDocument
};

/// Follows a script's quotes to its end.
class QuoteReader {
 public:
  explicit QuoteReader(std::string_view script) : in_(script) {}

  Quoting read() && {
    while (!in_.done()) step();
    return open_.back();
  }

 private:
  void step() {
    const Quoting now = open_.back();
    const bool is_document = now == Quoting::HereDocument || now == Quoting::LiteralHereDocument;
    if (is_document && last_ == '\n' && trim(split_once(in_.rest(), "\n").first) == delimiter_) {
      in_.take_until("\n");
      open_.pop_back();
      return;
    }
    const char before = std::exchange(last_, in_.take(1).front());
    if (last_ == closer_of(now) && open_.size() > 1) {
      open_.pop_back();
    } else if (now == Quoting::Single || now == Quoting::Comment || now == Quoting::LiteralHereDocument) {
      return;
    } else if (last_ == '\\') {
      in_.take(1);
    } else if (last_ == '`') {
      open_.push_back(Quoting::Backquotes);
    } else if (last_ == '(' && (before == '$' || now == Quoting::None)) {
      open_.push_back(Quoting::None);
      if (before == '$' && in_.peek() == '(') in_.take_until(")");  // In arithmetic, << is a shift.
    } else if (now == Quoting::None) {
      step_outside_quotes(before);
    }
    if (last_ == '\n' && open_.back() == Quoting::None && next_document_ != Quoting::None)
      open_.push_back(std::exchange(next_document_, Quoting::None));
  }

  void step_outside_quotes(char before) {
    if (last_ == '\'') open_.push_back(Quoting::Single);
    if (last_ == '"') open_.push_back(Quoting::Double);
    if (last_ == '#' && (is_space(before) || before == ';')) open_.push_back(Quoting::Comment);
    if (last_ != '<' || !in_.accept("<")) return;
    in_.accept("-");
    in_.skip_spaces();
    delimiter_ =
        in_.take_while([](char c) { return !is_space(c) && !std::string_view(";|&<>)").contains(c); });
    const bool is_quoted =
        std::erase_if(delimiter_, [](char c) { return c == '\'' || c == '"' || c == '\\'; }) > 0;
    next_document_ = is_quoted ? Quoting::LiteralHereDocument : Quoting::HereDocument;
  }

  static std::optional<char> closer_of(Quoting quoting) {
    if (quoting == Quoting::None) return ')';
    if (quoting == Quoting::Single) return '\'';
    if (quoting == Quoting::Double) return '"';
    if (quoting == Quoting::Backquotes) return '`';
    return quoting == Quoting::Comment ? std::optional('\n') : std::nullopt;
  }

  Scanner in_;
  std::vector<Quoting> open_ = {Quoting::None};
  char last_ = '\n';
  std::string delimiter_;
  Quoting next_document_ = Quoting::None;  ///< Of a here-document that starts on the next line.
};

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) result.append(special.contains(c) ? "\\" : "").push_back(c);
  return result;
}

}  // namespace

std::optional<std::string> as_shell_text(std::string_view text, std::string_view script) {
  if (shell_quote(text) == text) return std::string(text);
  const Quoting quoting = QuoteReader(script).read();
  if (quoting == Quoting::None) return shell_quote(text);
  if (quoting == Quoting::Single) return replace_all(text, "'", "'\\''");
  if (quoting == Quoting::Double) return with_backslashes(text, "$`\\\"");
  // A line break could end a comment or a here-document.
  if (quoting == Quoting::Backquotes || text.contains('\n')) return std::nullopt;
  return with_backslashes(text, quoting == Quoting::HereDocument ? "$`\\" : "");
}

}  // namespace wheelsmith::recipe
