#include "elf/loaded_image.hpp"

#include "elf/relocations.hpp"

namespace wheelsmith::elf {

LoadedImage::LoadedImage(const ByteSource& file, const Summary& summary) : file_(&file), summary_(&summary) {
  for_each_relocation(file, summary, [&](const Relocation& relocation) {
    if (relocation.kind == Relocation::Kind::Relative)
      pointers_.push_back({.place = relocation.place, .target = relocation.addend});
    if (relocation.kind != Relocation::Kind::SymbolAddress || relocation.symbol >= summary.symbols.size())
      return;
    const Symbol& symbol = summary.symbols[relocation.symbol];
    pointers_.push_back({.place = relocation.place,
                         .target = symbol.address + relocation.addend,
                         .import = symbol.defined ? nullptr : &symbol});
  });
  // Linkers sort the relative relocations, which come first and are nearly all.
  const auto unsorted = std::ranges::is_sorted_until(pointers_, {}, &Pointer::place);
  std::ranges::sort(unsorted, pointers_.end(), {}, &Pointer::place);
  std::ranges::inplace_merge(pointers_, unsorted, {}, &Pointer::place);
}

std::string LoadedImage::bytes_at(std::uint64_t address, std::uint64_t count) const {
  for (const Segment& load : summary_->segments) {
    const std::uint64_t skipped = address - load.address;
    if (load.type != PT_LOAD || address < load.address || skipped >= load.file_size) continue;
    count = std::min(count, load.file_size - skipped);
    return file_->holds(load.offset + skipped, count) ? file_->bytes(load.offset + skipped, count) : "";
  }
  return "";
}

std::uint64_t LoadedImage::word_at(std::uint64_t address) const {
  std::string bytes = bytes_at(address, 8);
  bytes.resize(8);
  return ByteReader(bytes, summary_->identity.order).u64();
}

const LoadedImage::Pointer* LoadedImage::find(std::uint64_t address) const {
  const auto found = std::ranges::lower_bound(pointers_, address, {}, &Pointer::place);
  return found != pointers_.end() && found->place == address ? &*found : nullptr;
}

std::optional<std::uint64_t> LoadedImage::pointer_at(std::uint64_t address) const {
  if (const Pointer* pointer = find(address))
    return pointer->import ? std::nullopt : std::optional(pointer->target);
  // Packed relocations and programs at a fixed address keep a pointer in its own place.
  const bool is_in_place = summary_->type == ET_EXEC || summary_->dynamic_value(dt_relr);
  const std::uint64_t value = is_in_place ? word_at(address) : 0;
  return value == 0 ? std::nullopt : std::optional(value);
}

const Symbol* LoadedImage::import_at(std::uint64_t address) const {
  const Pointer* pointer = find(address);
  return pointer ? pointer->import : nullptr;
}

}  // namespace wheelsmith::elf
