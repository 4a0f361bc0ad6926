#include "compile/code_hash.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "compile/archive_members.hpp"
#include "elf/summary.hpp"
#include "sys/file.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::compile {

LinkedCode::LinkedCode(const ByteSource& file, const elf::Layout& layout) {
  for (const elf::Section& section : layout.sections) {
    // The table of offsets starts with the address of the dynamic section, which an edit may move.
    if (section.type == SHT_PROGBITS && (section.flags & SHF_ALLOC) != 0 && section.name != ".interp" &&
        !section.name.starts_with(".got"))
      parts_.emplace_back(file, section.offset, section.size);
  }
  if (size() == 0) parts_.emplace_back(file, 0, file.size());
}

std::optional<LinkedCode> LinkedCode::of(const ByteSource& file) {
  try {
    if (!elf::is_elf(file)) return std::nullopt;
    const elf::Summary binary = {elf::Layout::read(file)};
    return binary.is_host_binary() ? std::optional(LinkedCode(file, binary)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<LinkedCode> LinkedCode::of_object(const ByteSource& file) {
  try {
    if (!elf::is_elf(file)) return std::nullopt;
    const elf::Layout layout = elf::Layout::read(file);
    const elf::Section* section = layout.section(".comment");
    if (layout.type != ET_REL || !section) return std::nullopt;
    const std::string comment = file.bytes(section->offset, section->size);
    if (!comment.contains("GCC: (") && !comment.contains("clang version")) return std::nullopt;
    return LinkedCode(file, layout);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::uint64_t LinkedCode::size() const {
  std::uint64_t size = 0;
  for (const Slice& part : parts_) size += part.size();
  return size;
}

std::string LinkedCode::hash() const {
  sys::Hasher hasher;
  for (const Slice& part : parts_) part.stream([&](std::string_view block) { hasher.add(block); });
  return hex(hasher.finish());
}

void for_each_object(const fs::path& file,
                     const std::function<void(const std::string& name, const ByteSource& object)>& visit) {
  const sys::File content = sys::File::open(file);
  // An object may have thousands of sections, so it is read in one piece.
  const auto read_and_visit = [&](const std::string& name, std::uint64_t offset, std::uint64_t size) {
    visit(name, MemorySource(content.bytes(offset, size)));
  };
  constexpr std::uint64_t type_offset = offsetof(Elf64_Ehdr, e_type);
  if (elf::is_elf(content) && content.holds(type_offset, 2) &&
      ByteReader(content.bytes(type_offset, 2)).u16() == ET_REL)
    read_and_visit("", 0, content.size());
  for (const ArchiveMember& member : archive_members(content)) {
    if (member.is_object() && !member.is_outside) read_and_visit(member.name, member.offset, member.size);
  }
}

}  // namespace wheelsmith::compile
