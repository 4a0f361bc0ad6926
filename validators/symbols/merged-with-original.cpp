#include "audit/demangle.hpp"
#include "audit/validator.hpp"
#include "wheel/private_copies.hpp"

namespace wheelsmith::audit::this_check {
namespace {

bool is_constant(const elf::Symbol& symbol, const elf::Summary& library) {
  // The address of a thread-local symbol is its offset in that block.
  if (const elf::Segment* block = library.segment(PT_TLS); block && symbol.address < block->memory_size)
    return false;
  return std::ranges::any_of(library.segments, [&](const elf::Segment& segment) {
    const bool is_read_only =
        segment.type == PT_GNU_RELRO || (segment.type == PT_LOAD && (segment.flags & PF_W) == 0);
    return is_read_only && symbol.address - segment.address < segment.memory_size;
  });
}

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  if (wheel.view.libc() == policy::LinuxTag::Libc::Musl) return;
  Strings variables;
  for (const size_t position : wheel::symbols_merged_with_original(binary.path, *binary.elf, wheel.policy)) {
    const elf::Symbol& symbol = binary.elf->symbols[position];
    if (!is_constant(symbol, *binary.elf)) variables.emplace_back(symbol.name);
  }
  if (variables.empty()) return;
  found.add("it shares variables with any other {} in the process: ", policy::public_name(binary.path))
      .listing(owners_of(variables))
      .warning_if(!wheel.policy.vendors.is(policy::Role::CxxRuntime, binary.path));
}

const Registered registered({
    .id = "symbols/merged-with-original",
    .severity = Severity::Error,
    .finds = "A library that was bundled under a private name still has STB_GNU_UNIQUE variables. It is a "
             "warning unless the library is a C++ runtime.",
    .why = "The loader merges them with the original's, so each copy corrupts the other's state.",
    .fix = "run `wheelsmith repair`, or compile the library with -fno-gnu-unique",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
