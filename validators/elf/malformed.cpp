#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

std::string segment_problem(const elf::Segment& load, std::uint64_t file_size) {
  constexpr std::uint64_t smallest_page = 4096;
  if (load.file_size > 0 && (load.offset > file_size || load.file_size > file_size - load.offset))
    return "reaches past the end of the file";
  if (load.file_size > load.memory_size) return "is larger in the file than in memory";
  if ((load.address - load.offset) % smallest_page != 0)
    return fmt("is not page-aligned with its offset, {:#x}", load.offset);
  return "";
}

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.elf.problem.empty()) found.add(member.elf.problem);
  if (!member.is_host_binary()) return;
  for (const elf::Segment& segment : member.elf->segments) {
    const std::string problem = segment.type == PT_LOAD ? segment_problem(segment, member.size) : "";
    if (problem.empty()) continue;
    found.add("the segment at address {:#x} {}", segment.address, problem);
    break;
  }
}

const Registered registered({
    .id = "elf/malformed",
    .severity = Severity::Error,
    .finds = "An ELF file whose tables cannot be read, or with a segment that reaches past the end of the "
             "file or is not aligned with its address.",
    .why = "The loader refuses the file or the process crashes. This is the usual trace of a tool that "
           "edited it.",
    .fix = "rebuild the file; if it was patched or stripped, strip first and patch last",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
