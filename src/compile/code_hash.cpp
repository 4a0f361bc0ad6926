#include "compile/code_hash.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "elf/summary.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::compile {

std::optional<LinkedCode> LinkedCode::of(const ByteSource& file) {
  try {
    if (!elf::is_elf(file)) return std::nullopt;
    const elf::Summary binary = {elf::Layout::read(file)};
    if (!binary.is_host_binary()) return std::nullopt;
    LinkedCode code;
    for (const elf::Section& section : binary.sections) {
      // The table of offsets starts with the address of the dynamic section, which an edit may move.
      if (section.type == SHT_PROGBITS && (section.flags & SHF_ALLOC) != 0 && section.name != ".interp" &&
          !section.name.starts_with(".got"))
        code.parts_.emplace_back(file, section.offset, section.size);
    }
    if (code.size() == 0) code.parts_.emplace_back(file, 0, file.size());
    return code;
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

}  // namespace wheelsmith::compile
