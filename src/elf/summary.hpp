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
  /// Whether a relocation names it. The loader never looks for an undefined symbol that none does.
  bool is_referenced = true;
  std::uint16_t version_index = 0;
  bool is_default_version = true;  ///< NAME@@VERSION, as opposed to NAME@VERSION.
  /// Whether the file reaches it as initial-exec thread-local storage.
  bool needs_static_tls = false;
  std::uint64_t address = 0;

  /// Whether the file fails to load unless something else defines it.
  bool is_required() const { return !defined && is_referenced && binding == STB_GLOBAL; }
  bool is_exported() const {
    return defined && binding != STB_LOCAL && (visibility == STV_DEFAULT || visibility == STV_PROTECTED);
  }
};

/// One version, such as GLIBC_2.34, that a file needs from one library.
struct VersionNeed {
  std::string library;
  std::string version;
  std::uint16_t index = 0;
  std::uint64_t library_field_offset = 0;  ///< The file offset of its vn_file field.
  std::uint64_t entry_offset = 0;          ///< The file offset of its Elf_Vernaux.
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
  /// Whether its own thread-local block must lie in the space that the loader reserves at the start.
  bool needs_static_tls = false;

  /// Throws Error if the file is malformed.
  static Summary read(const ByteSource& file);

  /// Whether it is a library or program for a CPU, unlike an object file, a GPU kernel or detached debug
  /// information.
  bool is_host_binary() const;
  bool is_program() const;
  /// Whether it asks for an executable stack. On x86, a file that does not say gets one.
  bool has_executable_stack() const;
  bool has_text_relocations() const;
  /// Returns null if the file does not export a symbol of that name.
  const Symbol* exported(std::string_view name) const;
  bool imports(std::string_view name) const;
  /// Returns the version that a symbol asks for, or null if it is defined here or takes any version.
  const VersionNeed* version_needed_by(const Symbol& symbol) const;
  /// Returns the version under which a symbol is defined, or nothing if it has none.
  std::string_view version_defining(const Symbol& symbol) const;
  size_t symbol_size() const { return identity.bits == 64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym); }
  /// Returns the entries of DT_RUNPATH, or else those of DT_RPATH, as the loader does.
  Strings search_path() const { return runpath.value_or(rpath.value_or(Strings())); }
  Strings symbols_needing(const VersionNeed& need) const;
};

}  // namespace wheelsmith::elf
