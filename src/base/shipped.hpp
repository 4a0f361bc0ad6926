#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace wheelsmith {

/// A file of the repository that is compiled into the binary, such as "configs/gpu.toml".
struct ShippedFile {
  std::string_view name;
  std::string_view content;
};

/// Defined by cmake/ShippedFiles.cmake.
std::span<const ShippedFile> shipped_files();

std::optional<std::string_view> find_shipped(std::string_view name);

/// For files that the code itself names. Throws if there is none.
std::string_view shipped(std::string_view name);

}  // namespace wheelsmith
