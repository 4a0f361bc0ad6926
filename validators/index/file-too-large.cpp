#include "audit/size_report.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const std::uint64_t limit = wheel.index.largest_file;
  if (wheel.options.max_size != 0 || limit == 0 || wheel.facts.size <= limit) return;
  found.add("it is {}, and {} takes {} unless the limit is raised; the largest members are {}{}",
            human_size(wheel.facts.size), wheel.index.name, human_size(limit), largest_members(wheel.facts),
            SizeReport::of(wheel).text());
}

const Registered registered({
    .id = "index/file-too-large",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .only_with = Option::Index,
    .finds = "The file is over the index's size limit.",
    .why = "The upload fails.",
    .fix = "make the wheel smaller, or ask the index for a higher limit and pass it as --max-size",
    .check = check,
    .judges = Judges::Both,
    .must_be_fixed = true,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
