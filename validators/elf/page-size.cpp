#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  constexpr std::uint64_t smallest_page = 4096;
  const std::uint64_t page = wheel.view.machine->page_size;
  const elf::Segment* previous = nullptr;
  for (const elf::Segment& load : binary.elf->segments) {
    if (load.type != PT_LOAD || page == smallest_page) continue;
    // A segment that starts on the last page of another would change the rights of both.
    const bool shares_page = previous && previous->flags != load.flags &&
                             (previous->address + previous->memory_size - 1) / page == load.address / page;
    previous = &load;
    if (load.alignment >= page && (load.address - load.offset) % page == 0 && !shares_page) continue;
    found.add("pages of {} KiB do not suit segments that are laid out for ", page / 1024)
        .listing({load.alignment < page ? fmt("{} KiB", load.alignment / 1024) : "smaller pages"});
    break;
  }
}

const Registered registered({
    .id = "elf/page-size",
    .severity = Severity::Error,
    .finds = "A binary for aarch64 or ppc64le does not suit 64 KiB pages.",
    .why = "It does not load on systems such as Grace Hopper and RHEL on Arm.",
    .fix = "link with -Wl,-z,max-page-size=0x10000",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
