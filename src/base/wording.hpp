#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/lists.hpp"

// Pieces of messages for people.
namespace wheelsmith {

/// "1 wheel", "2 wheels".
std::string count_of(std::uint64_t count, std::string_view noun);
/// "a, b, c and 7 more".
std::string abridged(const Strings& items, size_t most = 5);
/// "1.2 MB".
std::string human_size(std::uint64_t bytes);
/// The candidate that takes the fewest keystrokes to reach; empty if there are none.
std::string nearest(std::string_view word, const Strings& candidates);
/// The same, but empty unless it is close enough to be what was meant.
std::string close_to(std::string_view word, const Strings& candidates);
/// "did you mean 'x'? ", if there is such a candidate; else empty.
std::string did_you_mean(std::string_view word, const Strings& candidates);
/// "did you mean 'x'? Valid here: x, y", or without a close one "valid here: x, y".
std::string suggest(std::string_view word, const Strings& candidates);
/// Spells out control characters and broken UTF-8, so that foreign text cannot steer a terminal.
std::string printable(std::string_view text);
bool is_utf8(std::string_view text);

}  // namespace wheelsmith
