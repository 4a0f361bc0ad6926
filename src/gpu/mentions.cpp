#include "gpu/mentions.hpp"

#include "base/format.hpp"
#include "base/scanner.hpp"
#include "gpu/target.hpp"

namespace wheelsmith::gpu {

Strings gfx_words_in(std::string_view text) {
  Strings found;
  Scanner in(text);
  for (in.take_until("gfx"); in.accept("gfx"); in.take_until("gfx")) {
    std::string word =
        fmt("gfx{}", in.take_while([](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); }));
    // In "gfx90axnack", the x starts another word.
    if (!in.rest().starts_with("xnack"))
      word += lower(in.take_while([](char c) { return c == 'x' || c == 'X'; }));
    found.push_back(std::move(word));
  }
  return found;
}

Strings amd_targets_in(std::string_view text) {
  Strings names;
  for (const std::string& word : gfx_words_in(text)) {
    if (Target::parse(word)) add_unique(names, word);
  }
  return names;
}

Strings amd_targets_mentioned(const ByteSource& file) {
  constexpr size_t longest_carried = 64;
  Strings names;
  std::string pending;
  const auto scan = [&](size_t count) {
    for (const std::string& name : amd_targets_in(std::string_view(pending).substr(0, count)))
      add_unique(names, name);
    pending.erase(0, count);
  };
  file.stream([&](std::string_view block) {
    pending += block;
    // A word at the end of a block may go on in the next.
    size_t whole = pending.size();
    while (whole > 0 && pending.size() - whole < longest_carried && is_alphanumeric(pending[whole - 1]))
      --whole;
    scan(whole);
  });
  scan(pending.size());
  return names;
}

}  // namespace wheelsmith::gpu
