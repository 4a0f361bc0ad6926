#pragma once

// Cubins and AMD's code objects are both ELF files. This is what their readers share.

#include <map>

#include "elf/layout.hpp"
#include "gpu/kernel.hpp"

namespace wheelsmith::gpu {

/// Every function here throws Error if the file is malformed.
class CodeObject {
 public:
  struct Symbol {
    std::string_view name;
    std::uint8_t type = 0;
    std::uint8_t other = 0;
    std::uint32_t section = 0;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
  };
  struct Relocation {
    std::uint64_t offset = 0;
    const Symbol* symbol = nullptr;
    std::uint64_t addend = 0;
  };
  /// The hash of one function's own instructions, and the functions that it refers to.
  struct Function {
    std::uint64_t digest = 0;
    std::vector<std::uint64_t> callees;
  };
  /// Each reader chooses the keys.
  using Functions = std::map<std::uint64_t, Function>;

  /// The bytes must outlive it.
  explicit CodeObject(std::string_view bytes);

  const elf::Layout& layout() const { return layout_; }
  const std::vector<Symbol>& symbols() const { return symbols_; }
  const Symbol& symbol(std::uint64_t index) const;
  const elf::Section& section(std::uint64_t index) const;
  /// Returns sh_info, by which a section names the one that it belongs to.
  std::uint32_t owner_of(const elf::Section& section) const;
  std::string_view content(const elf::Section& section);
  std::string_view content(const Symbol& symbol, std::uint64_t size);
  std::vector<Relocation> relocations(const elf::Section& table);
  /// Returns a hash of what code gets through a symbol, wherever that lies: its name and its initial value.
  std::uint64_t identity_of(const Symbol& symbol);
  /// Adds to a function's digest those of all that it reaches.
  std::uint64_t digest_with_callees(const Functions& functions, std::uint64_t start);

 private:
  std::string_view part(std::uint64_t offset, std::uint64_t size);
  /// Tables whose entries all cover the same bytes could otherwise take hours.
  void spend(std::uint64_t work);
  void read_symbols();

  std::string_view bytes_;
  elf::Layout layout_;
  std::vector<Symbol> symbols_;
  std::map<const Symbol*, std::uint64_t> identities_;
  std::uint64_t work_left_;
};

/// Returns a digest that depends on an earlier one and on more bytes.
std::uint64_t extended(std::uint64_t digest, std::string_view bytes);

std::vector<Kernel> kernels_of_cubin(CodeObject& file);
std::vector<Kernel> kernels_of_amd_code(CodeObject& file);

}  // namespace wheelsmith::gpu
