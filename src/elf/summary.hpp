#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/lists.hpp"
#include "elf/layout.hpp"

namespace wheelsmith::elf {

struct Symbol {
  std::string_view name;  ///< Points into Summary::strings.
  std::uint8_t binding = STB_LOCAL;
  std::uint8_t visibility = STV_DEFAULT;
  bool defined = false;
  std::uint16_t version_index = 0;

  bool is_exported() const {
    return defined && binding != STB_LOCAL && (visibility == STV_DEFAULT || visibility == STV_PROTECTED);
  }
};

/// One version, such as GLIBC_2.34, that a file needs from one library.
struct VersionNeed {
  std::string library;
  std::string version;
  std::uint16_t index = 0;
  std::uint64_t library_field_offset = 0;  ///< Where the file says which library.
  std::uint64_t entry_offset = 0;          ///< Where its Elf_Vernaux is.
};

/// What an ELF file tells the loader. It is read through the segments, so it needs no section headers.
struct Summary : Layout {
  std::uint64_t file_size = 0;
  std::string interpreter;
  std::string soname;
  Strings needed;
  std::optional<Strings> rpath;
  std::optional<Strings> runpath;
  std::vector<VersionNeed> version_needs;
  Strings versions_defined;
  std::vector<Symbol> symbols;  ///< In the order of the dynamic symbol table.
  std::shared_ptr<const std::string> strings;
  unsigned x86_level = 0;  ///< 2 to 4 if the file says that it needs x86-64-v2 to v4.

  /// Throws Error if the file is malformed.
  static Summary read(const ByteSource& file);

  /// A library or program for a CPU, unlike an object file, a GPU kernel or detached debug information.
  bool is_host_binary() const;
  bool is_program() const;
  /// By asking for one, or on x86 by not saying.
  bool has_executable_stack() const;
  size_t symbol_size() const { return identity.bits == 64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym); }
  /// The entries that count: DT_RUNPATH hides DT_RPATH.
  Strings search_path() const { return runpath.value_or(rpath.value_or(Strings())); }
  Strings symbols_needing(const VersionNeed& need) const;
};

}  // namespace wheelsmith::elf
