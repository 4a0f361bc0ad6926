#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Release& release, Observations& found) {
  const policy::IndexRules index = policy::IndexRules::load(release.options.index, release.policy.config);
  std::uint64_t total = 0;
  for (const WheelSummary* wheel : release.wheels) total += wheel->size;
  if (index.largest_project == 0 || total <= index.largest_project) return;
  found.add("the release is {}, and {} takes {} for a project", human_size(total), index.name,
            human_size(index.largest_project));
}

const Registered registered({
    .id = "index/release-too-large",
    .severity = Severity::Warning,
    .only_with = Option::Index,
    .finds = "The release alone is over the index's usual limit for a whole project.",
    .why = "The upload stops halfway, unless the limit has been raised.",
    .fix = "ask the index for a higher limit before uploading",
    .check = check,
    .must_be_fixed = true,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
