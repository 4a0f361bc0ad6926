#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "recipe/skip_list.hpp"

namespace wheelsmith::testing {

/// Patterns of test ids, written as in a skip list. They are indexed by a piece of their literal text, so a
/// look-up tries only the few patterns whose piece is in the id.
class TestPatterns {
 public:
  /// A pattern may start with `prefix`, which ids lack.
  TestPatterns(const Strings& patterns, std::string prefix);
  TestPatterns(const TestPatterns&) = delete;
  TestPatterns& operator=(const TestPatterns&) = delete;

  /// The positions of the patterns that cover a test or a file, rising.
  std::vector<size_t> covering(const std::string& id) const;

 private:
  recipe::Skips patterns_;
  std::string prefix_;
  std::unordered_map<std::string_view, std::vector<size_t>> by_piece_;
  std::set<size_t> piece_lengths_;
};

}  // namespace wheelsmith::testing
