#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/lists.hpp"

namespace wheelsmith::elf {

/// The little that an audit needs of a binary for macOS or Windows.
struct ForeignBinary {
  enum class Format : std::uint8_t { MachO, Pe };
  /// A universal Mach-O file has one for each CPU.
  struct Slice {
    std::string cpu;  ///< "x86_64", "arm64", "i386".
    std::vector<std::uint64_t> oldest_system;
  };

  Format format = Format::MachO;
  std::vector<Slice> slices;
  Strings python_imports;  ///< The symbols that it takes from Python.

  std::string_view system() const { return format == Format::MachO ? "macOS" : "Windows"; }
};

/// Tells a Mach-O or PE file by its first bytes. A PE file also needs its suffix, since its mark is only two
/// bytes long.
bool is_foreign_binary(const ByteSource& file, std::string_view name);

/// Reads one such file at a time, because LIEF holds it whole in memory. Throws Error if it is malformed.
ForeignBinary read_foreign_binary(const ByteSource& file);

}  // namespace wheelsmith::elf
