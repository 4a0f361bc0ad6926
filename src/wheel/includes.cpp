#include "wheel/includes.hpp"

#include <array>

#include "base/scanner.hpp"

namespace wheelsmith::wheel {
namespace {

struct Directive {
  std::string_view name;
  std::string_view rest;
};

/// Moves to the end of the line, or further if a comment or a raw string that starts on it goes on.
void skip_line(Scanner& in) {
  while (!in.done()) {
    in.take_while([](char c) { return c != '\n' && c != '/' && c != '"' && c != 'R' && c != '\\'; });
    if (in.accept("\n")) return;
    if (in.accept("//")) {
      in.take_until("\n");
    } else if (in.accept("/*")) {
      in.take_until("*/");
      in.accept("*/");
    } else if (in.accept("R\"")) {
      const std::string_view delimiter = in.take_while(is_word_character);
      if (in.accept("(")) in.take_until(std::string(")").append(delimiter).append("\""));
    } else if (in.accept("\"")) {
      in.take_while([](char c) { return c != '"' && c != '\n'; });
      in.accept("\"");
    } else if (!in.accept("\\\n") && !in.accept("\\\r\n")) {
      in.take(1);
    }
  }
}

std::vector<Directive> directives_in(std::string_view text) {
  std::vector<Directive> directives;
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  for (Scanner in(without_bom(text)); !in.done(); skip_line(in)) {
    in.take_while(is_blank);
    if (!in.accept("#")) continue;
    in.take_while(is_blank);
    const std::string_view name = in.take_while(is_word_character);
    directives.push_back({.name = name, .rest = trim(split_once(in.rest(), "\n").first)});
  }
  return directives;
}

std::string_view first_word(std::string_view text) {
  Scanner in(text);
  in.take_while([](char c) { return !is_word_character(c); });
  return in.take_while(is_word_character);
}

/// `#ifndef X` or `#if !defined(X)`, and at once `#define X`.
bool is_guard(const Directive& test, const Directive& next) {
  const bool spelt_out =
      test.name == "if" && test.rest.starts_with('!') && !test.rest.contains('&') && !test.rest.contains('|');
  if (test.name != "ifndef" && !spelt_out) return false;
  return next.name == "define" &&
         first_word(next.rest) == first_word(spelt_out ? split_once(test.rest, "defined").second : test.rest);
}

}  // namespace

bool is_header(std::string_view path) {
  const size_t dot = path.rfind('.');
  return dot != std::string_view::npos &&
         contains(std::array{".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".ipp", ".tcc"}, path.substr(dot));
}

std::vector<Include> scan_includes(std::string_view text) {
  const std::vector<Directive> directives = directives_in(text);
  std::vector<Include> includes;
  size_t depth = 0;
  size_t guards = 0;
  for (size_t i = 0; i < directives.size(); ++i) {
    const auto& [name, rest] = directives[i];
    if (name.starts_with("if")) {
      if (depth == 0 && i + 1 < directives.size() && is_guard(directives[i], directives[i + 1])) guards = 1;
      ++depth;
    } else if (name == "endif" && depth > 0) {
      guards = std::min(guards, --depth);
    } else if (name.starts_with("el") && depth == 1) {
      guards = 0;
    } else if (name == "include" && (rest.starts_with('<') || rest.starts_with('"'))) {
      const bool quoted = rest[0] == '"';
      includes.push_back({.name = std::string(split_once(rest.substr(1), quoted ? "\"" : ">").first),
                          .quoted = quoted,
                          .conditional = depth > guards});
    }
  }
  return includes;
}

}  // namespace wheelsmith::wheel
