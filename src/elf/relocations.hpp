#pragma once

#include <functional>
#include <optional>

#include "elf/layout.hpp"

namespace wheelsmith::elf {

/// One place that the loader fills in.
struct Relocation {
  /// The kinds other than Other are recognised on x86_64 and aarch64 only.
  enum class Kind : std::uint8_t { Other, Relative, SymbolAddress, StaticTls };

  Kind kind = Kind::Other;
  std::uint64_t place = 0;   ///< A load address.
  std::uint32_t symbol = 0;  ///< A position in the dynamic symbol table; 0 for none.
  std::uint64_t addend = 0;
};

/// Streams the dynamic relocations, except the packed ones of DT_RELR. Throws Error if a table is malformed.
void for_each_relocation(const ByteSource& file, const Layout& layout,
                         const std::function<void(const Relocation&)>& visit);

}  // namespace wheelsmith::elf
