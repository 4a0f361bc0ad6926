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
  Strings python_imports;  ///< What it takes from the interpreter.

  std::string_view system() const { return format == Format::MachO ? "macOS" : "Windows"; }
};

/// By its first bytes, and for Windows by its name too: those two bytes alone say too little.
bool is_foreign_binary(const ByteSource& file, std::string_view name);

/// Through LIEF, which holds the file in memory; so one at a time. Throws Error if it is malformed.
ForeignBinary read_foreign_binary(const ByteSource& file);

}  // namespace wheelsmith::elf
