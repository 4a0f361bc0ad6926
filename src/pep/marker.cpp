#include "pep/marker.hpp"

#include "base/error.hpp"
#include "base/scanner.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pep/specifier.hpp"

namespace wheelsmith::pep {
namespace {

using Truth = std::optional<bool>;
constexpr int deepest_nesting = 100;

constexpr std::array version_variables = {"python_version", "python_full_version", "implementation_version",
                                          "platform_release"};
constexpr std::array text_variables = {"os_name",
                                       "sys_platform",
                                       "platform_machine",
                                       "platform_system",
                                       "platform_version",
                                       "platform_python_implementation",
                                       "implementation_name",
                                       "extra"};

struct Operand {
  std::string variable;  ///< Empty for a quoted string.
  std::optional<std::string> value;
};

bool compare(std::string_view variable, std::string left, const std::string& operation, std::string right) {
  if (variable == "extra") {
    left = canonical_name(left);
    right = canonical_name(right);
  }
  if (operation == "in") return right.contains(left);
  if (operation == "not in") return !right.contains(left);
  if (const auto specifier = Specifiers::parse(operation + right);
      specifier && contains(version_variables, variable)) {
    const auto version = Version::parse(left);
    return version && specifier->allows(*version);
  }
  // Text has no order.
  if (operation == "<" || operation == ">") return false;
  return (left == right) == (operation != "!=");
}

class Evaluator {
 public:
  Evaluator(std::string_view marker, const MarkerValues& values) : in_(marker), values_(&values) {}

  Truth whole() {
    const Truth result = any_of(0);
    if (!in_.done()) expected("'and', 'or' or the end");
    return result;
  }

 private:
  [[noreturn]] void expected(std::string_view what) const {
    fail("expected {} {}", what, in_.done() ? "at the end of the marker" : fmt("before '{}'", in_.rest()));
  }

  bool accept_word(std::string_view word) {
    in_.skip_spaces();
    Scanner ahead = in_;
    if (ahead.take_while(is_word_character) != word) return false;
    in_ = ahead;
    return true;
  }

  /// `decisive` settles the result alone: true for "or", false for "and".
  static Truth combine(Truth left, Truth right, bool decisive) {
    if (left == decisive || right == decisive) return decisive;
    return left && right ? Truth(!decisive) : std::nullopt;
  }

  Truth any_of(int depth) {
    Truth result = all_of(depth);
    while (accept_word("or")) result = combine(result, all_of(depth), true);
    return result;
  }

  Truth all_of(int depth) {
    Truth result = term(depth);
    while (accept_word("and")) result = combine(result, term(depth), false);
    return result;
  }

  Truth term(int depth) {
    in_.skip_spaces();
    if (in_.accept("(")) {
      if (depth == deepest_nesting) fail("the marker is nested more than {} deep", deepest_nesting);
      const Truth inner = any_of(depth + 1);
      if (!in_.accept(")")) expected("')'");
      return inner;
    }
    Operand left = operand();
    const std::string operation = comparison();
    Operand right = operand();
    settle_full_version(left, right);
    settle_full_version(right, left);
    if (!left.value || !right.value) return std::nullopt;
    return compare(left.variable.empty() ? right.variable : left.variable, *left.value, operation,
                   *right.value);
  }

  /// Every patch release of one Python compares alike with a release of another.
  void settle_full_version(Operand& full, const Operand& other) const {
    const auto python = values_->find("python_version");
    if (full.variable != "python_full_version" || full.value || !other.value || python == values_->end())
      return;
    auto bound = Version::parse(*other.value);
    if (!bound) return;
    bound->release.resize(2);
    if (bound->release != dotted_numbers(python->second)) full.value = python->second + ".0";
  }

  std::string comparison() {
    if (accept_word("in")) return "in";
    if (accept_word("not")) {
      if (!accept_word("in")) expected("'in'");
      return "not in";
    }
    for (const char* symbol : {"===", "==", "!=", "~=", "<=", ">=", "<", ">"}) {
      if (in_.accept(symbol)) return symbol;
    }
    expected("a comparison");
  }

  Operand operand() {
    in_.skip_spaces();
    for (const char* quote : {"\"", "'"}) {
      if (!in_.accept(quote)) continue;
      const std::string_view text = in_.take_until(quote);
      if (!in_.accept(quote)) expected("a closing quote");
      return {.value = std::string(text)};
    }
    // PEP 345 wrote these with dots.
    Scanner ahead = in_;
    std::string name =
        replace_all(ahead.take_while([](char c) { return is_word_character(c) || c == '.'; }), ".", "_");
    if (name == "python_implementation") name = "platform_python_implementation";
    if (!contains(version_variables, name) && !contains(text_variables, name)) {
      expected("a marker variable or a quoted string");
    }
    in_ = ahead;
    const auto found = values_->find(name);
    return {.variable = name, .value = found == values_->end() ? std::nullopt : std::optional(found->second)};
  }

  Scanner in_;
  const MarkerValues* values_;
};

}  // namespace

MarkerValues linux_marker_values(const std::string& machine) {
  return {{"os_name", "posix"},
          {"sys_platform", "linux"},
          {"platform_system", "Linux"},
          {"platform_machine", machine}};
}

std::optional<bool> evaluate_marker(std::string_view marker, const MarkerValues& values) {
  return Evaluator(marker, values).whole();
}

}  // namespace wheelsmith::pep
