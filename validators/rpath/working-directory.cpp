#include "audit/search_paths.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  const auto is_relative = [](const std::string& entry) {
    return !entry.starts_with('/') && !elf::is_relative_to_origin(entry);
  };
  const size_t earlier = found.size();
  report_search_path(wheel, binary, is_relative, found);
  for (Observation& seen : std::span(found).subspan(earlier)) {
    if (seen.items.front().contains("RIGIN"))
      seen.hint =
          "write '$$ORIGIN' in a makefile, with the quotes, so that make and the shell leave it whole";
  }
}

const Registered registered({
    .id = "rpath/working-directory",
    .severity = Severity::Error,
    .finds = "An RPATH or RUNPATH entry is empty, or is relative without $ORIGIN.",
    .why = "Whoever can write to the working directory can make the import run their code.",
    .fix = "use $ORIGIN entries; `wheelsmith repair` drops the others",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
