#include "audit/demangle.hpp"

#include <map>

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith::audit {
namespace {

/// "std::vector" for "void std::vector<int>::clear()", and "std::terminate" for "std::terminate()".
std::string owner_of(const std::string& name) {
  std::string plain;
  int depth = 0;
  for (const char c : split_once(split_once(name, "(").first, "::operator").first) {
    if (c == '<') ++depth;
    if (depth == 0) plain += c;
    if (c == '>') --depth;
  }
  plain = plain.substr(plain.rfind(' ') + 1);
  const size_t last = plain.rfind("::");
  const bool is_member = name.contains('(') && !name.contains("::operator") && last != plain.find("::");
  return is_member ? plain.substr(0, last) : plain;
}

}  // namespace

std::string grouped_symbols(const Strings& symbols) {
  std::map<std::string, size_t> counts;
  for (const std::string& symbol : symbols) ++counts[owner_of(elf::demangled(symbol))];
  std::vector<std::pair<std::string, size_t>> groups(counts.begin(), counts.end());
  std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.second; });
  return abridged(mapped(groups, [](const auto& group) {
    return group.second == 1 ? group.first : fmt("{} ({})", group.first, group.second);
  }));
}

Strings exports_matching(const elf::Summary& binary, const Strings& patterns) {
  Strings names;
  for (const elf::Symbol& symbol : binary.symbols) {
    if (patterns.empty() || !symbol.is_exported()) continue;
    if (matches_any(patterns, symbol.name) || matches_any(patterns, elf::demangled(symbol.name)))
      names.emplace_back(symbol.name);
  }
  return names;
}

}  // namespace wheelsmith::audit
