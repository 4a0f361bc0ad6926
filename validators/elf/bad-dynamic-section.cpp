#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

constexpr std::uint64_t page = 4096;

/// Segments are mapped in whole pages and in order, so the last one that touches a page decides.
const elf::Segment* segment_over(const elf::Summary& file, std::uint64_t address) {
  const elf::Segment* last = nullptr;
  for (const elf::Segment& load : file.segments) {
    if (load.type == PT_LOAD && load.memory_size > 0 && address / page >= load.address / page &&
        address / page <= (load.address + load.memory_size - 1) / page)
      last = &load;
  }
  return last;
}

bool is_written_by_loader(const Subject& wheel, const elf::Summary& file, const elf::Segment& dynamic) {
  const bool has_old_glibc = std::ranges::any_of(wheel.view.claimed, [](const policy::LinuxTag& tag) {
    return tag.libc == policy::LinuxTag::Libc::Gnu && tag.version < policy::LibcVersion{2, 35};
  });
  if (file.is_program() && file.dynamic_value(DT_DEBUG)) return true;
  const bool is_relocated = file.type == ET_DYN && wheel.view.libc() != policy::LinuxTag::Libc::Musl &&
                            file.identity.machine != EM_RISCV;
  return is_relocated && ((dynamic.flags & PF_W) != 0 || has_old_glibc);
}

std::string problem_with(const Subject& wheel, const elf::Summary& file, const elf::Segment& dynamic) {
  const std::uint64_t size = (file.dynamic.size() + 1) * 2 * file.identity.word_size();
  for (const std::uint64_t address : {dynamic.address, dynamic.address + size - 1}) {
    const elf::Segment* load = segment_over(file, address);
    if (!load) return "no segment maps the dynamic section";
    if (load->address - load->offset != dynamic.address - dynamic.offset)
      return "a segment puts other bytes where the dynamic section should be";
    if ((load->flags & PF_W) == 0 && is_written_by_loader(wheel, file, dynamic))
      return "a segment makes the dynamic section read-only";
  }
  return "";
}

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  // elf/malformed reports a segment that is out of step with its own offset.
  const bool is_malformed = std::ranges::any_of(binary.elf->segments, [](const elf::Segment& load) {
    return load.type == PT_LOAD && (load.address - load.offset) % page != 0;
  });
  if (binary.elf->dynamic.empty() || is_malformed) return;
  const std::string problem = problem_with(wheel, *binary.elf, *binary.elf->segment(PT_DYNAMIC));
  if (!problem.empty()) found.add(problem);
}

const Registered registered({
    .id = "elf/bad-dynamic-section",
    .severity = Severity::Error,
    .finds = "The dynamic section is unmapped, overlapped by another segment, or read-only where the loader "
             "writes to it.",
    .why = "The process crashes inside the loader.",
    .fix = "run `wheelsmith repair` on the linker's unedited output",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
