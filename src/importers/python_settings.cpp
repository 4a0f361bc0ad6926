#include "importers/python_settings.hpp"

#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "importers/python_operations.hpp"

namespace wheelsmith::importers {
namespace {

using TokenKind = PythonToken::Kind;
using Tokens = std::span<const PythonToken>;

/// Grows with depth too, so that one limit keeps both memory and recursion in bounds.
size_t weight_of(const Value& value, size_t depth = 1) {
  size_t weight = (depth * depth) + (value.kind() == Value::Kind::Text ? value.text().size() : 0);
  if (value.kind() == Value::Kind::List) {
    for (const Value& item : value.items()) weight += weight_of(item, depth + 1);
  } else if (value.kind() == Value::Kind::Table) {
    for (const Field& field : value.fields()) weight += field.key.size() + weight_of(field.value, depth + 1);
  }
  return weight;
}

int depth_change(const PythonToken& token) {
  if (token.is("(") || token.is("[") || token.is("{")) return 1;
  return token.is(")") || token.is("]") || token.is("}") ? -1 : 0;
}

/// The parts between those signs or words that are outside all brackets.
std::vector<Tokens> split_at(Tokens tokens, std::string_view separator) {
  std::vector<Tokens> parts;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    depth += depth_change(tokens[i]);
    if (depth != 0 || !tokens[i].is(separator)) continue;
    parts.push_back(tokens.subspan(start, i - start));
    start = i + 1;
  }
  parts.push_back(tokens.subspan(start));
  return parts;
}

/// Takes the brackets at the start off the tokens, and returns what is between them.
Tokens take_brackets(Tokens& tokens) {
  size_t end = 1;
  for (int depth = 1; end < tokens.size() && depth > 0; ++end) depth += depth_change(tokens[end]);
  const Tokens inside = tokens.subspan(1, std::max<size_t>(end, 2) - 2);
  tokens = tokens.subspan(end);
  return inside;
}

class SettingsReader {
 public:
  SettingsReader(Value constants, std::string file)
      : variables_(std::move(constants)), file_(std::move(file)) {}

  void read_statement(Tokens statement) {
    std::erase_if(blocks_, [&](const Block& block) { return block.column > statement[0].column; });
    std::optional<bool> was_taken = false;
    if (!blocks_.empty() && blocks_.back().column == statement[0].column) {
      if (statement[0].is("elif") || statement[0].is("else")) was_taken = blocks_.back().was_taken;
      blocks_.pop_back();
    }
    if (contains(words("if elif else for while try except finally with def class"), statement[0].text)) {
      const Tokens head = split_at(statement, ":").front();
      open_block(head, was_taken);
      statement = statement.subspan(std::min(head.size() + 1, statement.size()));
    }
    if (statement.empty() || find_by(blocks_, &Block::holds, false)) return;
    for (const Tokens part : split_at(statement, ";")) perform(part);
  }

  Value variables() && { return std::move(variables_); }

 private:
  /// An `if` or the like. What is not known of it is empty.
  struct Block {
    size_t column = 0;
    std::optional<bool> holds;
    std::optional<bool> was_taken;  ///< This branch or an earlier one.
  };

  void open_block(Tokens head, std::optional<bool> was_taken) {
    std::optional<bool> holds;
    if (head[0].is("else")) holds = true;
    if (head[0].is("if") || head[0].is("elif")) holds = truth_of(evaluate(head.subspan(1)));
    if (was_taken != false) holds = was_taken.transform(std::logical_not());
    blocks_.push_back(
        {.column = head[0].column, .holds = holds, .was_taken = was_taken == false ? holds : was_taken});
  }

  void assign(const PythonToken& name, Value value) {
    constexpr size_t most_names = 2000;
    if (variables_.fields().size() > most_names)
      fail("{}: it sets more names than the limit of {}", file_, most_names);
    if (find_by(blocks_, &Block::holds, std::nullopt)) value = {};
    variables_.set(name.text, std::move(value).placed({.file = file_, .line = name.line}));
  }

  void assign_each(Tokens targets, const Value& value) {
    for (const Tokens target : split_at(targets, ",")) {
      if (!target.empty() && target[0].kind == TokenKind::Name) assign(target[0], value);
    }
  }

  void perform(Tokens statement) {
    if (statement.size() > 1 && statement[0].is("del")) assign_each(statement.subspan(1), {});
    if (statement.size() < 3 || contains(words("del import from"), statement[0].text)) return;
    const PythonToken& name = statement[0];
    std::vector<Tokens> sides = split_at(statement, "=");
    if (sides.size() > 1) {
      const Value value = evaluate(sides.back());
      sides.pop_back();
      // `a, b = ...` and `a[0] = ...` leave them unknown.
      for (const Tokens side : sides) assign_each(side, side.size() == 1 ? value : Value());
    } else if (name.kind == TokenKind::Name && statement[1].kind == TokenKind::Sign &&
               !statement[1].is("(")) {
      assign(name, apply_operator("+", variables_[name.text], what_is_added(statement)));
    }
  }

  Value what_is_added(Tokens statement) {
    if (statement[1].is("+=")) return evaluate(statement.subspan(2));
    if (statement[2].is("extend")) return evaluate(statement.subspan(3));
    return statement[2].is("append") ? Value(Value::List{evaluate(statement.subspan(3))}) : Value();
  }

  Value evaluate(Tokens tokens) {
    if (tokens.empty()) return {};
    return weighed(operation(tokens)).placed({.file = file_, .line = tokens[0].line});
  }

  Value weighed(Value value) {
    constexpr size_t most_work = 4'000'000;
    work_ += weight_of(value);
    if (work_ > most_work) fail("{}: its values grow larger than any settings could be", file_);
    return value;
  }

  Value operation(Tokens tokens) {
    if (split_at(tokens, ",").size() > 1) return items(tokens);
    if (const auto parts = split_at(tokens, "if"); parts.size() > 1) {
      const auto rest = split_at(parts[1], "else");
      const auto holds = parts.size() == 2 && rest.size() == 2 ? truth_of(evaluate(rest[0])) : std::nullopt;
      if (!holds) return {};
      return evaluate(*holds ? parts[0] : rest[1]);
    }
    for (const char* sign : {"==", "!=", "in", "+", "%"}) {
      const auto parts = split_at(tokens, sign);
      if (parts.size() == 1) continue;
      Value result = evaluate(parts[0]);
      for (const Tokens part : std::span(parts).subspan(1))
        result = weighed(apply_operator(sign, result, evaluate(part)));
      return result;
    }
    Value result = atom(tokens);
    while (!tokens.empty()) result = weighed(suffix(result, tokens));
    return result;
  }

  Value::List items(Tokens tokens) {
    std::vector<Tokens> parts = split_at(tokens, ",");
    if (parts.back().empty()) parts.pop_back();
    return mapped(parts, [this](Tokens part) { return evaluate(part); });
  }

  Value dict(Tokens tokens) {
    Value table = Value::table({});
    for (const Tokens entry : split_at(tokens, ",")) {
      if (entry.empty()) continue;
      const auto sides = split_at(entry, ":");
      const Value key = evaluate(sides[0]);
      if (sides.size() != 2 || key.kind() != Value::Kind::Text) return {};
      table.set(key.text(), evaluate(sides[1]));
    }
    return table;
  }

  // These two take what they read off the start of the tokens.

  Value atom(Tokens& tokens) {
    const PythonToken& first = tokens[0];
    if (first.is("(")) return evaluate(take_brackets(tokens));
    if (first.is("[")) return items(take_brackets(tokens));
    if (first.is("{")) return dict(take_brackets(tokens));
    if (first.is_string()) {
      Value text = "";
      for (; !tokens.empty() && tokens[0].is_string(); tokens = tokens.subspan(1)) {
        const bool is_format = tokens[0].kind == TokenKind::FormatString;
        text = weighed(apply_operator(
            "+", text, is_format ? with_braces_filled(tokens[0].text, variables_) : tokens[0].text));
      }
      return text;
    }
    tokens = tokens.subspan(1);
    if (first.is("True") || first.is("False")) return first.is("True");
    return first.kind == TokenKind::Number ? Value(parse_number(first.text)) : variables_[first.text];
  }

  Value suffix(const Value& object, Tokens& tokens) {
    if (tokens[0].is("[")) return item_of(object, evaluate(take_brackets(tokens)));
    if (tokens.size() < 3 || !tokens[0].is(".") || !tokens[2].is("(")) {
      tokens = {};
      return {};
    }
    const std::string& name = tokens[1].text;
    tokens = tokens.subspan(2);
    return call_method(object, name, items(take_brackets(tokens)));
  }

  Value variables_;
  std::string file_;
  std::vector<Block> blocks_;
  size_t work_ = 0;
};

}  // namespace

Value read_python_settings(std::vector<PythonToken> tokens, const Value& constants, const std::string& file) {
  std::erase_if(tokens, [](const PythonToken& token) { return token.kind == TokenKind::Comment; });
  SettingsReader reader(constants, file);
  for (auto start = tokens.begin(); start != tokens.end(); ++start) {
    const auto end = std::ranges::find(start, tokens.end(), TokenKind::StatementEnd, &PythonToken::kind);
    if (start != end) reader.read_statement({start, end});
    start = end;
  }
  return std::move(reader).variables();
}

}  // namespace wheelsmith::importers
