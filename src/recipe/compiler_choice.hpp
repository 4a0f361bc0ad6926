#pragma once

#include <cstdint>

#include "base/value.hpp"

namespace wheelsmith::recipe {

/// The compiler that a recipe asks for in `build.compiler`, such as "clang" or "gcc-13".
struct CompilerChoice {
  enum class Family : std::uint8_t { Any, Gcc, Clang };

  Family family = Family::Any;
  std::uint64_t major = 0;  ///< 0 for any version.

  /// Throws an Error with file and line for any other text.
  static CompilerChoice read(const Value& setting);
  auto operator<=>(const CompilerChoice&) const = default;
};

}  // namespace wheelsmith::recipe
