#include "wheel/module_definition.hpp"

// A module of one phase calls PyModule_Create, and must then call PyUnstable_Module_SetGIL. One of several
// phases returns a PyModuleDef, whose table of slots must have Py_mod_gil.
namespace wheelsmith::wheel {
namespace {

using Flow = elf::Instruction::Flow;

// The layout of PyModuleDef and its slots in a 64-bit free-threaded Python.
constexpr std::uint64_t name_field = 56;
constexpr std::uint64_t slots_field = 88;
constexpr std::uint64_t definition_size = 120;
constexpr std::uint64_t slot_size = 16;
constexpr std::uint64_t most_slots = 64;
constexpr std::uint32_t gil_slot = 4;

/// What an init function does that could change its module's definition.
struct InitFunction {
  std::vector<std::uint64_t> addresses_taken;
  std::vector<std::uint64_t> addresses_written;
  Strings calls;

  void note_addresses(const elf::LoadedImage& image, const elf::Instruction& step) {
    if (!step.data) return;
    if (step.writes_memory) addresses_written.push_back(*step.data);
    addresses_taken.push_back(step.reads_data ? image.pointer_at(*step.data).value_or(0) : *step.data);
  }
};

/// Empty if it calls code of its own file or writes through a pointer, and so may change anything.
std::optional<InitFunction> read_init(const elf::LoadedImage& image, elf::Disassembler& code,
                                      std::uint64_t start) {
  constexpr size_t longest = 2000;
  InitFunction init;
  std::uint64_t furthest = start;
  std::uint64_t address = start;
  for (size_t count = 0; count < longest; ++count) {
    const elf::Instruction step = code.at(address);
    address = step.end;
    if (step.writes_memory && !step.data) return std::nullopt;
    init.note_addresses(image, step);
    const bool goes_away = step.flow == Flow::Call || step.flow == Flow::Jump;
    const auto slot = goes_away ? code.slot_of(step) : std::nullopt;
    if (const elf::Symbol* import = slot ? image.import_at(*slot) : nullptr) {
      init.calls.emplace_back(import->name);
    } else if (step.flow == Flow::Call || (goes_away && (slot || !step.target))) {
      return std::nullopt;
    } else if (step.target && *step.target >= start && *step.target - start < longest * 4) {
      furthest = std::max(furthest, *step.target);
    }
    if ((step.flow == Flow::Stop || step.flow == Flow::Jump) && step.address >= furthest) return init;
  }
  return std::nullopt;
}

bool slots_keep_gil(const elf::LoadedImage& image, const InitFunction& init, std::uint64_t definition) {
  const auto is_written = [&](std::uint64_t start, std::uint64_t size) {
    return std::ranges::any_of(init.addresses_written,
                               [&](std::uint64_t address) { return address - start < size; });
  };
  if (is_written(definition, definition_size)) return false;
  const auto slots = image.pointer_at(definition + slots_field);
  if (!slots) return true;
  // A table that is all zeros in the file may be filled by a constructor.
  if (image.bytes_at(*slots, slot_size).empty() && image.summary().dynamic_value(DT_INIT_ARRAYSZ) > 8U)
    return false;
  for (std::uint64_t index = 0; index < most_slots; ++index) {
    const std::uint64_t slot = *slots + (index * slot_size);
    const auto id = static_cast<std::uint32_t>(image.word_at(slot));
    // A slot of a later Python may say the same in another way.
    if (is_written(slot, slot_size) || id > gil_slot) return false;
    if (id == 0 || id == gil_slot) return id == 0 || image.word_at(slot + 8) == 0;
  }
  return false;
}

bool definition_keeps_gil(const elf::LoadedImage& image, elf::Disassembler& code, const elf::Symbol& entry) {
  const auto init = read_init(image, code, entry.address);
  if (!init) return false;
  if (!contains(init->calls, "PyModuleDef_Init")) return contains(init->calls, "PyModule_Create2");
  // The definition is the object whose name field leads to the module's name.
  const std::string name = std::string(entry.name.substr(entry.name.find('_') + 1)) + '\0';
  return std::ranges::any_of(init->addresses_taken, [&](std::uint64_t address) {
    const auto text = image.pointer_at(address + name_field);
    const std::string bytes = text ? image.bytes_at(*text, 256) : "";
    return std::string_view(bytes).substr(0, bytes.find('\0') + 1).ends_with(name) &&
           slots_keep_gil(image, *init, address);
  });
}

}  // namespace

bool never_releases_gil(const elf::LoadedImage& image, elf::Disassembler& code) {
  const elf::Summary& file = image.summary();
  const elf::Symbol* entry = find_by(
      file.symbols,
      [](const elf::Symbol& symbol) { return symbol.is_exported() && symbol.name.starts_with("PyInit_"); },
      true);
  if (!entry || file.imports("PyUnstable_Module_SetGIL")) return false;
  if (!file.imports("PyModuleDef_Init")) return file.imports("PyModule_Create2");
  return definition_keeps_gil(image, code, *entry);
}

}  // namespace wheelsmith::wheel
