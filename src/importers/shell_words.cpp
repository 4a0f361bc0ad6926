#include "importers/shell_words.hpp"

#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wheelsmith::importers {
namespace {

constexpr size_t most_patterns = 10'000;

/// The quote that is open after `c`; 0 for none.
char quote_after(char open, char c) {
  if (open != 0) return c == open ? '\0' : open;
  return c == '"' || c == '\'' ? c : '\0';
}

bool is_compound(const std::string& unquoted) {
  const auto has_word = [all = words(unquoted)](const char* word) { return contains(all, word); };
  return std::ranges::any_of(std::array{"then", "do", "esac", "{"}, has_word) || unquoted.contains("||") ||
         unquoted.contains("<<") || replace_all(unquoted, "$(pwd)", "").contains('(');
}

Strings alternatives(std::string_view inside) {
  const auto first = parse_number(split_once(inside, "..").first);
  const auto last = parse_number(split_once(inside, "..").second);
  if (!first || !last) return split(inside, ',');
  Strings numbers;
  for (std::uint64_t number = *first; number <= *last && numbers.size() <= most_patterns; ++number)
    numbers.push_back(std::to_string(number));
  return numbers;
}

}  // namespace

std::optional<Strings> shell_words(std::string_view command, bool marks_dollars) {
  Strings found;
  char quote = 0;
  bool is_in_word = false;
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (quote == 0 && std::string_view("|&;<>()`\n").contains(c)) return std::nullopt;
    if (quote == 0 && (c == ' ' || c == '\t')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) found.emplace_back();
    if (marks_dollars && (quote == '\'' ? c == '$' : command.substr(i).starts_with("\\$")))
      found.back() += '\\';
    if (c == '\\' && quote != '\'' && i + 1 < command.size()) {
      found.back() += command[++i];
    } else if (const char before = std::exchange(quote, quote_after(quote, c)); before == quote) {
      found.back() += c;
    }
  }
  return quote == 0 ? std::optional(found) : std::nullopt;
}

Strings split_commands(std::string_view script) {
  const std::string text = replace_all(script, "\\\n", "");
  Strings commands;
  std::string unquoted;
  char quote = 0;
  size_t start = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    const bool is_and = text.compare(i, 2, "&&") == 0;
    if (i == text.size() || (quote == 0 && (is_and || text[i] == '\n'))) {
      commands.emplace_back(trim(text.substr(start, i - start)));
      i += is_and ? 1 : 0;
      start = i + 1;
      unquoted += '\n';
    } else if (text[i] == '\\' && quote != '\'' && i + 1 < text.size()) {
      ++i;
    } else if (quote = quote_after(quote, text[i]); quote == 0) {
      unquoted += text[i];
    }
  }
  if (is_compound(unquoted)) return {std::string(trim(script))};
  std::erase_if(commands, [](const std::string& command) { return command.empty() || command[0] == '#'; });
  return commands;
}

Strings expand_braces(const std::string& pattern) {
  Strings done;
  for (Strings pending = {pattern}; !pending.empty();) {
    const std::string text = pending.back();
    pending.pop_back();
    const size_t close = text.find('}');
    const size_t open = close == std::string::npos ? close : text.rfind('{', close);
    if (open == std::string::npos) {
      done.push_back(text);
      continue;
    }
    for (const std::string& choice : alternatives(std::string_view(text).substr(open + 1, close - open - 1)))
      pending.push_back(text.substr(0, open) + choice + text.substr(close + 1));
    if (done.size() + pending.size() > most_patterns) fail("'{}' stands for too many patterns", pattern);
  }
  std::ranges::reverse(done);
  return done;
}

}  // namespace wheelsmith::importers
