#include "gpu/code_object.hpp"

#include <set>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"

namespace wheelsmith::gpu {
namespace {

class ViewSource : public ByteSource {
 public:
  explicit ViewSource(std::string_view content) : content_(content) {}
  std::uint64_t size() const override { return content_.size(); }

 private:
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override {
    content_.copy(into.data(), into.size(), offset);
  }
  std::string_view content_;
};

}  // namespace

CodeObject::CodeObject(std::string_view bytes) : bytes_(bytes), work_left_((16 * bytes.size()) + mebibyte) {
  if (!bytes.starts_with(ELFMAG)) fail("it is no ELF file");
  layout_ = elf::Layout::read(ViewSource(bytes));
  if (layout_.identity.bits != 64 || layout_.identity.order != std::endian::little)
    fail("it is not 64-bit, little-endian code");
  read_symbols();
}

void CodeObject::read_symbols() {
  const auto section_of_type = [&](std::uint32_t type) {
    return find_by(layout_.sections, &elf::Section::type, type);
  };
  const elf::Section* table = section_of_type(SHT_SYMTAB);
  if (!table) table = section_of_type(SHT_DYNSYM);
  if (!table) return;
  const std::string_view names = content(section(table->link));
  const elf::Section* wide_table = section_of_type(SHT_SYMTAB_SHNDX);
  ByteReader wide_indexes(wide_table ? content(*wide_table) : "");
  for (ByteReader in(content(*table)); in.remaining() >= sizeof(Elf64_Sym);) {
    Symbol& entry = symbols_.emplace_back(Symbol{.name = elf::string_at(names, in.u32()),
                                                 .type = static_cast<std::uint8_t>(ELF64_ST_TYPE(in.u8())),
                                                 .other = in.u8(),
                                                 .section = in.u16(),
                                                 .address = in.u64(),
                                                 .size = in.u64()});
    spend(entry.name.size());
    const std::uint32_t wide_index = wide_indexes.remaining() >= 4 ? wide_indexes.u32() : 0;
    if (entry.section >= SHN_LORESERVE) entry.section = entry.section == SHN_XINDEX ? wide_index : SHN_UNDEF;
  }
}

void CodeObject::spend(std::uint64_t work) {
  if (work > work_left_) fail("its tables cover the same bytes again and again");
  work_left_ -= work;
}

std::string_view CodeObject::part(std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes_.size() || size > bytes_.size() - offset) fail("a section reaches past its end");
  spend(size);
  return bytes_.substr(offset, size);
}

const CodeObject::Symbol& CodeObject::symbol(std::uint64_t index) const {
  if (index >= symbols_.size()) fail("it refers to symbol {}, which is absent", index);
  return symbols_[index];
}

const elf::Section& CodeObject::section(std::uint64_t index) const {
  if (index >= layout_.sections.size()) fail("it refers to section {}, which is absent", index);
  return layout_.sections[index];
}

std::uint32_t CodeObject::owner_of(const elf::Section& section) const {
  return ByteReader(bytes_.substr(section.header_offset + offsetof(Elf64_Shdr, sh_info))).u32();
}

std::string_view CodeObject::content(const elf::Section& section) {
  return section.type == SHT_NOBITS ? "" : part(section.offset, section.size);
}

std::string_view CodeObject::content(const Symbol& symbol, std::uint64_t size) {
  const elf::Section& home = section(symbol.section);
  const std::uint64_t start = symbol.address - home.address;
  if (start > home.size || size > home.size - start) fail("a symbol reaches past the end of its section");
  return part(home.offset + start, size);
}

std::vector<CodeObject::Relocation> CodeObject::relocations(const elf::Section& table) {
  const bool has_addends = table.type == SHT_RELA;
  std::vector<Relocation> all;
  for (ByteReader in(content(table)); in.remaining() > 0;)
    all.push_back(
        {.offset = in.u64(), .symbol = &symbol(in.u64() >> 32U), .addend = has_addends ? in.u64() : 0});
  return all;
}

std::uint64_t CodeObject::identity_of(const Symbol& symbol) {
  const auto [known, is_new] = identities_.try_emplace(&symbol);
  if (!is_new) return known->second;
  constexpr size_t longest_name = 4096;
  // Compilers number the texts of a file, and their own copies of a function.
  const bool is_unnamed =
      symbol.type == STT_SECTION || symbol.name.starts_with("__unnamed_") || symbol.name.starts_with(".str");
  const std::string_view name = is_unnamed ? "" : split_once(symbol.name.substr(0, longest_name), "$").first;
  known->second = extended(0, stable_symbol(name));
  if (symbol.type != STT_OBJECT || symbol.section == SHN_UNDEF) return known->second;
  // Shared memory and variables that start as zeros have no bytes in the file.
  const elf::Section& home = section(symbol.section);
  const bool has_value =
      home.type == SHT_PROGBITS || home.name.starts_with(".nv.constant") || home.name == ".nv.global.init";
  if (has_value) known->second = extended(known->second, content(symbol, symbol.size));
  return known->second;
}

std::uint64_t CodeObject::digest_with_callees(const Functions& functions, std::uint64_t start) {
  std::uint64_t digest = 0;
  std::set<std::uint64_t> seen = {start};
  for (std::vector<std::uint64_t> waiting = {start}; !waiting.empty();) {
    const auto function = functions.find(waiting.back());
    waiting.pop_back();
    if (function == functions.end()) continue;
    digest += function->second.digest;
    spend(function->second.callees.size());
    for (const std::uint64_t callee : function->second.callees) {
      if (seen.insert(callee).second) waiting.push_back(callee);
    }
  }
  return digest;
}

std::uint64_t extended(std::uint64_t digest, std::string_view bytes) {
  constexpr std::uint64_t large_odd_number = 0x9E3779B97F4A7C15;
  return (digest * large_odd_number) + std::hash<std::string_view>()(bytes);
}

std::vector<Kernel> read_kernels(std::string_view code_object) {
  CodeObject file(code_object);
  const std::uint16_t machine = file.layout().identity.machine;
  if (machine != EM_CUDA && machine != EM_AMDGPU) fail("it is for machine {}, which is no GPU", machine);
  return machine == EM_CUDA ? kernels_of_cubin(file) : kernels_of_amd_code(file);
}

}  // namespace wheelsmith::gpu
