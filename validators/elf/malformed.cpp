#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

std::string segment_problem(const elf::Segment& load, std::uint64_t file_size) {
  constexpr std::uint64_t smallest_page = 4096;
  if (load.file_size > 0 && (load.offset > file_size || load.file_size > file_size - load.offset))
    return "reaches past the end of the file";
  if (load.file_size > load.memory_size) return "is larger in the file than in memory";
  if ((load.address - load.offset) % smallest_page != 0) return "is not page-aligned with its offset";
  return "";
}

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.elf.problem.empty()) found.add(member.elf.problem);
  if (!member.is_host_binary()) return;
  for (const elf::Segment& segment : member.elf->segments) {
    const std::string problem = segment.type == PT_LOAD ? segment_problem(segment, member.size) : "";
    if (problem.empty()) continue;
    found.add("a segment ").listing({problem}).with_detail(fmt("at address {:#x}", segment.address));
    break;
  }
}

const Registered registered({
    .id = "elf/malformed",
    .severity = Severity::Error,
    .finds = "An ELF file has unreadable tables, or a segment that is truncated or misaligned.",
    .why = "The loader refuses the file, or the process crashes.",
    .fix = "rebuild the file; strip it before you patch it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
