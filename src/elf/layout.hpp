#pragma once

#include <elf.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace wheelsmith::elf {

// The oldest <elf.h> that wheelsmith is built with lacks these constants.
constexpr std::uint32_t pt_gnu_property = 0x6474E553;
constexpr std::uint64_t dt_relr = 36;

/// What must agree for the loader to accept one file as a dependency of another.
struct Identity {
  unsigned bits = 64;
  std::endian order = std::endian::little;
  std::uint16_t machine = 0;

  size_t word_size() const { return bits / 8; }
  bool operator==(const Identity&) const = default;
};

struct Segment {
  std::uint32_t type = 0;
  std::uint32_t flags = 0;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t physical_address = 0;
  std::uint64_t file_size = 0;
  std::uint64_t memory_size = 0;
  std::uint64_t alignment = 0;
};

struct Section {
  std::string name;
  std::uint32_t type = 0;
  std::uint64_t flags = 0;
  std::uint64_t address = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint32_t link = 0;
  std::uint64_t header_offset = 0;
};

struct DynamicEntry {
  std::uint64_t tag = 0;
  std::uint64_t value = 0;
};

/// The tables of an ELF file of any width and byte order, as they are written.
struct Layout {
  Identity identity;
  std::uint16_t type = 0;
  std::uint32_t flags = 0;
  std::uint8_t abi_version = 0;
  std::uint64_t segment_table_offset = 0;
  std::vector<Segment> segments;
  std::vector<Section> sections;
  size_t section_names_index = 0;
  std::vector<DynamicEntry> dynamic;  ///< Without the final DT_NULL.

  /// Throws Error if a table is malformed.
  static Layout read(const ByteSource& file);

  const Segment* segment(std::uint32_t segment_type) const;
  const Section* section(std::string_view name) const;
  std::optional<std::uint64_t> dynamic_value(std::uint64_t tag) const;
  /// Returns the file offset of a load address. Throws Error if no segment maps it.
  std::uint64_t offset_of(std::uint64_t address) const;
  size_t segment_header_size() const { return identity.bits == 64 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr); }
};

bool is_elf(const ByteSource& file);

/// Returns the string at `offset` in a string table. Throws Error if the offset is outside the table.
std::string_view string_at(std::string_view table, std::uint64_t offset);

}  // namespace wheelsmith::elf
