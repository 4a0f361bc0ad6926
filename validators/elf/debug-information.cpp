#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

constexpr std::uint64_t worth_a_note = mebibyte;
constexpr std::uint64_t worth_a_warning = 16 * mebibyte;

std::uint64_t debug_size_of(const elf::Summary& file) {
  std::uint64_t size = 0;
  bool describes_code = false;
  for (const elf::Section& section : file.sections) {
    if (section.name.starts_with(".debug_") || section.name.starts_with(".zdebug_"))
      size += std::min(section.size, file.file_size);
    describes_code = describes_code || section.name.ends_with("debug_info");
  }
  return describes_code ? size : 0;
}

void check(const Subject& wheel, Observations& found) {
  Strings paths;
  std::uint64_t total = 0;
  for (const auto& [path, elf] : wheel.view.binaries) {
    // What was bundled is not the project's to strip.
    const std::uint64_t size = wheel.is_own(*wheel.facts.member(path)) ? debug_size_of(*elf) : 0;
    if (size > 0) paths.push_back(path);
    total += size;
  }
  if (total < worth_a_note) return;
  for (const std::string& path : paths) {
    found
        .add_at(path, "{} of the {} that the wheel installs are debug information", human_size(total),
                human_size(wheel.facts.unpacked_size()))
        .note_if(total < worth_a_warning);
  }
}

const Registered registered({
    .id = "elf/debug-information",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "The project's binaries have 16 MiB or more of debug information. From 1 MiB, it is a note.",
    .why = "Users download it, and it reveals paths of the build machine.",
    .fix = "strip it with --strip-debug before the repair",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
