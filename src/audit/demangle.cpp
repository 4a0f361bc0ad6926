#include "audit/demangle.hpp"

#include <map>

#include "base/glob.hpp"
#include "base/text.hpp"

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

Strings owners_of(const Strings& symbols) {
  std::map<std::string, size_t> counts;
  for (const std::string& symbol : symbols) ++counts[owner_of(elf::demangled(symbol))];
  Strings owners = mapped(counts, [](const auto& entry) { return entry.first; });
  std::ranges::stable_sort(owners, std::greater(),
                           [&](const std::string& owner) { return counts.at(owner); });
  return owners;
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
