#pragma once

#include <filesystem>
#include <format>
#include <vector>

namespace wheelsmith {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

}  // namespace wheelsmith

template <>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): until C++26 brings its own.
struct std::formatter<std::filesystem::path> : std::formatter<std::string_view> {
  auto format(const std::filesystem::path& path, std::format_context& context) const {
    return std::formatter<std::string_view>::format(path.native(), context);
  }
};
