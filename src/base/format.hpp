#pragma once

#include <format>
#include <string>
#include <string_view>

namespace wheelsmith {

std::string format_erased(std::string_view pattern, std::format_args args);

/// std::format, with its machinery compiled once instead of in every file.
template <class... Args>
std::string fmt(std::format_string<const Args&...> pattern, const Args&... args) {
  return format_erased(pattern.get(), std::make_format_args(args...));
}

}  // namespace wheelsmith
