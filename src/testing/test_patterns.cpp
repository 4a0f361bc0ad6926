#include "testing/test_patterns.hpp"

#include <ranges>

namespace wheelsmith::testing {
namespace {

/// Each of these occurs in any id that the pattern covers. There is at least one, which may be empty.
std::vector<std::string_view> pieces_of(std::string_view pattern) {
  constexpr size_t longest = 8;
  std::vector<std::string_view> pieces;
  for (const auto& part : std::views::split(pattern, '*')) {
    const std::string_view literal(part);
    for (size_t at = 0; at == 0 || at + longest <= literal.size(); ++at)
      pieces.push_back(literal.substr(at, longest));
  }
  if (pieces.empty()) pieces.emplace_back();
  return pieces;
}

}  // namespace

TestPatterns::TestPatterns(const Strings& patterns, std::string prefix)
    : patterns_(mapped(patterns, [](const std::string& test) { return recipe::Skip{.test = test}; })),
      prefix_(std::move(prefix)) {
  std::unordered_map<std::string_view, size_t> uses;
  for (const recipe::Skip& pattern : patterns_) {
    for (const std::string_view piece : pieces_of(pattern.test)) ++uses[piece];
  }
  for (size_t i = 0; i < patterns_.size(); ++i) {
    const std::string_view rarest =
        std::ranges::min(pieces_of(patterns_[i].test), {}, [&](std::string_view piece) {
          return std::tuple(piece.empty(), uses.at(piece), -std::ssize(piece));
        });
    by_piece_[rarest].push_back(i);
    piece_lengths_.insert(rarest.size());
  }
}

std::vector<size_t> TestPatterns::covering(const std::string& id) const {
  const std::string long_id = prefix_ + id;
  std::set<size_t> found;
  for (const size_t length : piece_lengths_) {
    for (size_t at = 0; at + length <= long_id.size(); ++at) {
      const auto candidates = by_piece_.find(std::string_view(long_id).substr(at, length));
      if (candidates == by_piece_.end()) continue;
      for (const size_t i : candidates->second) {
        const recipe::Skip& pattern = patterns_[i];
        if (pattern.covers(id) || (pattern.test.starts_with(prefix_) && pattern.covers(long_id)))
          found.insert(i);
      }
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace wheelsmith::testing
