#pragma once

#include <string_view>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wheelsmith {

/// One of the parts into which a compile or a test suite is divided.
struct Shard {
  unsigned number = 0;  ///< From 1 to `count`.
  unsigned count = 0;   ///< It is 0 for a whole build.

  explicit operator bool() const { return count > 0; }

  /// Throws Error unless the text is K/N.
  static Shard parse(std::string_view text) {
    constexpr std::uint64_t most = 10'000;
    const std::uint64_t number = parse_number(split_once(text, "/").first).value_or(0);
    const std::uint64_t count = parse_number(split_once(text, "/").second).value_or(0);
    if (number == 0 || number > count || count > most)
      fail("--shard {}: write it as K/N, where K is from 1 to N, as in 2/8", text);
    return {.number = static_cast<unsigned>(number), .count = static_cast<unsigned>(count)};
  }
};

}  // namespace wheelsmith
