#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const wheel::ZipDirectory& archive = *wheel.facts.archive;
  for (const auto& [count, where] : {std::pair(archive.bytes_before, "before the first member"),
                                     {archive.bytes_between, "between members"},
                                     {archive.bytes_after, "after the end of the archive"}}) {
    if (count > 0) found.add("there are {} {}", count_of(count, "byte"), where);
  }
}

const Registered registered({
    .id = "archive/stray-bytes",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "The archive has bytes that belong to no member.",
    .why = "Readers may disagree on its contents, and uv and PyPI refuse most such files.",
    .fix = "write the wheel again, and do not edit it in place",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
