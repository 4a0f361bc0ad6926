#include "base/shipped.hpp"

#include "base/error.hpp"

namespace wheelsmith {

std::optional<std::string_view> find_shipped(std::string_view name) {
  for (const ShippedFile& file : shipped_files()) {
    if (file.name == name) return file.content;
  }
  return std::nullopt;
}

std::string_view shipped(std::string_view name) {
  if (const auto content = find_shipped(name)) return *content;
  fail("{} is not built into this binary", name);
}

}  // namespace wheelsmith
