#include "elf/module_code.hpp"

namespace wheelsmith::elf {
namespace {

bool is_code(const Summary& file, std::uint64_t address) {
  return std::ranges::any_of(file.segments, [&](const Segment& load) {
    return load.type == PT_LOAD && (load.flags & PF_X) != 0 && address - load.address < load.file_size;
  });
}

/// Returns the table of slots if `definition` is a PyModuleDef that has one.
std::optional<std::uint64_t> slots_of(const LoadedImage& image, std::uint64_t definition) {
  constexpr std::uint64_t from_name_to_slots = 32;
  // The object header is larger in a free-threaded Python.
  for (const std::uint64_t name_field : {40, 56}) {
    const auto slots = image.pointer_at(definition + name_field + from_name_to_slots);
    if (slots && image.pointer_at(definition + name_field)) return slots;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> end_of_function(const LoadedImage& image, std::uint64_t start) {
  // Linkers all write version 1 with these encodings: a sorted table of two 32-bit offsets for each function.
  constexpr std::string_view usual_header = "\x01\x1B\x03\x3B";
  constexpr size_t header_size = 12;
  constexpr size_t entry_size = 8;
  const Segment* index = image.summary().segment(PT_GNU_EH_FRAME);
  const std::string table =
      index ? image.bytes_at(index->address, std::min(index->file_size, 16 * mebibyte)) : "";
  if (!table.starts_with(usual_header)) return std::nullopt;
  const auto address_at = [&](size_t at) {
    const auto offset = ByteReader(std::string_view(table).substr(at, 4), std::endian::little).u32();
    return index->address + static_cast<std::uint64_t>(static_cast<std::int32_t>(offset));
  };
  for (size_t at = header_size; at + entry_size <= table.size(); at += entry_size) {
    // The function's length follows the record's length, its parent and the function's start.
    if (address_at(at) == start)
      return start + static_cast<std::uint32_t>(image.word_at(address_at(at + 4) + 12));
  }
  return std::nullopt;
}

std::vector<std::uint64_t> exec_functions(const LoadedImage& image, Disassembler& code, std::uint64_t init) {
  constexpr size_t most_instructions = 500;
  constexpr std::uint64_t most_slots = 64;
  constexpr std::uint64_t slot_size = 16;
  constexpr std::uint32_t exec_slot = 2;
  std::vector<std::uint64_t> found;
  if (!image.summary().imports("PyModuleDef_Init")) return found;
  const auto end = end_of_function(image, init);
  std::optional<std::uint64_t> slots;
  Instruction step = {.end = init};
  for (size_t count = 0; count < most_instructions && !slots; ++count) {
    step = code.at(step.end);
    const auto address = step.data && step.reads_data ? image.pointer_at(*step.data) : step.data;
    if (address) slots = slots_of(image, *address);
    if (end ? step.end >= *end : step.flow == Instruction::Flow::Stop || step.flow == Instruction::Flow::Jump)
      break;
  }
  for (std::uint64_t index = 0; slots && index < most_slots; ++index) {
    const std::uint64_t slot = *slots + (index * slot_size);
    const auto id = static_cast<std::uint32_t>(image.word_at(slot));
    if (id == 0) break;
    const auto function = id == exec_slot ? image.pointer_at(slot + 8) : std::nullopt;
    if (function && is_code(image.summary(), *function)) found.push_back(*function);
  }
  return found;
}

}  // namespace wheelsmith::elf
