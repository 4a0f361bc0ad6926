#include "elf/alias.hpp"

#include <initializer_list>

#include "base/error.hpp"

namespace wheelsmith::elf {

std::string alias_library(const Layout& model, const std::string& target) {
  const Identity& identity = model.identity;
  if (identity.bits != 64) fail("an alias of {} can be made only for a 64-bit machine", target);
  std::string file;
  const auto put = [&](size_t width, std::initializer_list<std::uint64_t> values) {
    for (const std::uint64_t value : values) file += encode_number(value, width, identity.order);
  };

  // The header, three program headers, the dynamic table, the null symbol, an empty hash table and the names.
  constexpr std::uint64_t dynamic = sizeof(Elf64_Ehdr) + (3 * sizeof(Elf64_Phdr));
  constexpr std::uint64_t symbols = dynamic + (8 * sizeof(Elf64_Dyn));
  constexpr std::uint64_t hash = symbols + sizeof(Elf64_Sym);
  constexpr std::uint64_t strings = hash + (4 * sizeof(Elf64_Word));
  constexpr std::uint64_t largest_page = 65536;
  const std::string names = '\0' + target + '\0' + "$ORIGIN" + '\0';
  const std::uint64_t size = strings + names.size();

  const std::uint64_t order = identity.order == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
  file = ELFMAG;
  put(1, {ELFCLASS64, order, EV_CURRENT});
  file.resize(EI_NIDENT);
  put(2, {ET_DYN, identity.machine});
  put(4, {EV_CURRENT});
  put(8, {0, sizeof(Elf64_Ehdr), 0});
  put(4, {model.flags});
  put(2, {sizeof(Elf64_Ehdr), sizeof(Elf64_Phdr), 3, sizeof(Elf64_Shdr), 0, 0});

  const auto put_segment = [&](std::uint32_t type, std::uint64_t start, std::uint64_t end,
                               std::uint64_t alignment) {
    put(4, {type, PF_R | PF_W});
    put(8, {start, start, start, end - start, end - start, alignment});
  };
  put_segment(PT_LOAD, 0, size, largest_page);
  put_segment(PT_DYNAMIC, dynamic, symbols, 8);
  put_segment(PT_GNU_STACK, 0, 0, 16);

  put(8, {DT_NEEDED, 1, DT_RPATH, target.size() + 2, DT_HASH, hash, DT_SYMTAB, symbols});
  put(8, {DT_SYMENT, sizeof(Elf64_Sym), DT_STRTAB, strings, DT_STRSZ, names.size(), DT_NULL, 0});
  file.resize(hash);
  put(4, {1, 1, 0, 0});
  return file + names;
}

}  // namespace wheelsmith::elf
