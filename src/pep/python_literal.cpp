#include "pep/python_literal.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::pep {
namespace {

class Reader {
 public:
  Reader(std::string_view source, size_t start, std::string file)
      : in_(source.substr(start)),
        file_(std::move(file)),
        line_(1 + static_cast<unsigned>(std::ranges::count(source.substr(0, start), '\n'))) {}

  PythonLiteral read(std::string_view name) && {
    result_.value = value(0);
    for (const std::string_view line : lines(in_.rest()))
      result_.is_used_later |= split_once(line, "#").first.contains(name);
    return std::move(result_);
  }

 private:
  [[noreturn]] void refuse(std::string_view message) const { fail("{}:{}: {}", file_, line_, message); }

  void skip_blanks() {
    for (;;) {
      in_.take_while([](char c) { return c != '\n' && (is_space(c) || c == '\\'); });
      if (in_.accept("#")) {
        const std::string_view text = trim(in_.take_until("\n"));
        if (line_ == line_of_last_string_) result_.comments_beside[line_] = text;
        if (line_ != line_of_last_string_ && std::ranges::any_of(text, is_letter) && !text.starts_with('"') &&
            !text.starts_with('\''))
          block_.emplace_back(text);
      }
      if (!in_.accept("\n")) return;
      ++line_;
    }
  }

  bool accept(std::string_view sign) {
    skip_blanks();
    return in_.accept(sign);
  }

  std::string one_string() {
    const bool is_raw = in_.accept("r");
    const std::string quote(in_.take(in_.rest().starts_with(std::string(3, in_.peek())) ? 3 : 1));
    std::string text;
    while (!in_.accept(quote)) {
      if (in_.done() || (in_.peek() == '\n' && quote.size() == 1)) refuse("a string is never closed");
      if (in_.accept("\\") && (is_raw || !std::string_view("\\'\"").contains(in_.peek()))) text += '\\';
      if (in_.peek() == '\n') ++line_;
      text += in_.take(1);
    }
    line_of_last_string_ = line_;
    return text;
  }

  bool at_string() const {
    const std::string_view rest = in_.rest().substr(in_.peek() == 'r' ? 1 : 0);
    return rest.starts_with('"') || rest.starts_with('\'');
  }

  /// Neighbouring strings are one, as in Python.
  std::string strings() {
    if (!block_.empty()) result_.comments_above[line_] = join(std::exchange(block_, {}), " ");
    std::string text;
    for (; at_string(); skip_blanks()) text += one_string();
    return text;
  }

  Value collection(std::string_view closer, int depth) {
    Value::List items;
    Value table = Value::table({});
    while (!accept(closer)) {
      Value item = value(depth + 1);
      if (closer == "}" && accept(":")) {
        table.set(item.text(), value(depth + 1));
      } else {
        items.push_back(std::move(item));
      }
      if (!accept(",") && !in_.rest().starts_with(closer))
        refuse(fmt("expected ',' or '{}'; only plain data can be read", closer));
    }
    block_.clear();
    if (!items.empty() && !table.fields().empty()) refuse("this is neither a dict nor a set");
    return closer == "}" && items.empty() ? table : Value(items);
  }

  Value value(int depth) {
    constexpr int deepest = 32;
    if (depth > deepest) refuse("this is nested too deep");
    skip_blanks();
    const Place place = {.file = file_, .line = line_};
    if (at_string()) return Value(strings()).placed(place);
    for (const auto& [opener, closer] : {std::pair("{", "}"), {"[", "]"}, {"(", ")"}}) {
      if (in_.accept(opener)) return collection(closer, depth).placed(place);
    }
    refuse("expected a string, list or dict; only plain data can be read");
  }

  Scanner in_;
  std::string file_;
  unsigned line_;
  unsigned line_of_last_string_ = 0;
  Strings block_;
  PythonLiteral result_;
};

}  // namespace

PythonLiteral read_python_literal(std::string_view source, std::string_view name, const std::string& file) {
  source = without_bom(source);
  for (const std::string_view line : lines(source)) {
    const std::string_view target = split_once(line, "=").first;
    if (!line.starts_with(name) || !line.contains('=') || trim(split_once(target, ":").first) != name)
      continue;
    return Reader(source, static_cast<size_t>(line.data() - source.data()) + target.size() + 1, file)
        .read(name);
  }
  fail("{}: there is no '{} = ...' in it", file, name);
}

}  // namespace wheelsmith::pep
