#pragma once

#include <string_view>

#include "base/text.hpp"

namespace wheelsmith {

/// A cursor for hand-written parsers. No call reads past the end.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  /// 0 at the end.
  char peek() const { return done() ? '\0' : rest_.front(); }

  /// Steps over `text` if it comes next.
  bool accept(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class Predicate>
  std::string_view take_while(Predicate wanted) {
    return take(static_cast<size_t>(std::ranges::find_if_not(rest_, wanted) - rest_.begin()));
  }

  /// Up to `stop`, which is left unread, or else to the end.
  std::string_view take_until(std::string_view stop) { return take(rest_.find(stop)); }

  void skip_spaces() { take_while(is_space); }

 private:
  std::string_view rest_;
};

}  // namespace wheelsmith
