// A dispatch names its kernel only by the address of a descriptor. That lies in a code object which the
// runtime has loaded as any loader would, so the ELF header is at the start of a page below it, and the
// dynamic symbol "KERNEL.kd" has that address.

#include <elf.h>
#include <sys/mman.h>

#include <cstring>

#include "mock.hpp"

namespace mock_amdgpu {
namespace {

constexpr std::uint64_t page = 4096;

bool is_in_memory(std::uint64_t address) {
  unsigned char state = 0;
  return mincore(at<void>(address), page, &state) == 0 && (state & 1U) != 0;
}

/// The loader has written every page between the header and the descriptor, so an untouched one ends the
/// search.
std::uint64_t code_object_around(std::uint64_t address) {
  for (address -= address % page; is_in_memory(address); address -= page) {
    const auto& header = *at<Elf64_Ehdr>(address);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AMDGPU) return address;
  }
  return 0;
}

/// 0 if there is no such entry.
std::uint64_t dynamic_table(std::uint64_t base, std::int64_t tag) {
  const auto& header = *at<Elf64_Ehdr>(base);
  for (unsigned i = 0; i < header.e_phnum; ++i) {
    const Elf64_Phdr& segment = at<Elf64_Phdr>(base + header.e_phoff)[i];
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = at<Elf64_Dyn>(base + segment.p_vaddr); entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return base + entry->d_un.d_ptr;
    }
  }
  return 0;
}

}  // namespace

std::string_view kernel_name_at(std::uint64_t descriptor) {
  const std::uint64_t base = code_object_around(descriptor);
  if (base == 0) return "";
  const std::uint64_t hash = dynamic_table(base, DT_HASH);
  const auto* symbols = at<Elf64_Sym>(dynamic_table(base, DT_SYMTAB));
  const char* names = at<char>(dynamic_table(base, DT_STRTAB));
  if (hash == 0 || !symbols || !names) return "";
  const Elf64_Word count = at<Elf64_Word>(hash)[1];
  for (Elf64_Word i = 0; i < count; ++i) {
    std::string_view name = names + symbols[i].st_name;
    if (base + symbols[i].st_value != descriptor || !name.ends_with(".kd")) continue;
    name.remove_suffix(3);
    return name;
  }
  return "";
}

}  // namespace mock_amdgpu
