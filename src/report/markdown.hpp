#pragma once

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith::report {

/// Returns foreign text as code, so that it can neither mention anyone nor be taken for markup.
inline std::string markdown_code(std::string_view text) {
  constexpr size_t longest = 240;
  if (text.empty()) return "";
  return fmt("`{}`", replace_all(replace_all(printable(text.substr(0, longest)), "`", "'"), "|", "\u2223"));
}

}  // namespace wheelsmith::report
