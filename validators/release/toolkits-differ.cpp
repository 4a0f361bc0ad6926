#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

bool share_no_toolkit(const WheelSummary& one, const WheelSummary& other) {
  return one.system == other.system && !one.cuda_majors.empty() && !other.cuda_majors.empty() &&
         std::ranges::find_first_of(one.cuda_majors, other.cuda_majors) == one.cuda_majors.end();
}

std::string toolkits_of(const WheelSummary& wheel) {
  return "CUDA " + join({wheel.cuda_majors.begin(), wheel.cuda_majors.end()}, " and ");
}

void check(const Release& release, Observations& found) {
  const auto disagreements = [&](const WheelSummary* wheel) {
    return std::ranges::count_if(release.wheels,
                                 [&](const WheelSummary* other) { return share_no_toolkit(*wheel, *other); });
  };
  // The odd ones out are those that differ from the most others.
  std::vector<const WheelSummary*> wheels = release.wheels;
  std::ranges::stable_sort(wheels, {}, disagreements);
  for (const WheelSummary* wheel : wheels) {
    const WheelSummary* usual = *std::ranges::find_if(wheels, [&](const WheelSummary* other) {
      return other == wheel || (other->system == wheel->system && !other->cuda_majors.empty());
    });
    if (share_no_toolkit(*wheel, *usual))
      found.add("it is built with ")
          .listing({toolkits_of(*wheel)}, fmt(", but {} is built with {}", usual->file, toolkits_of(*usual)))
          .about(wheel);
  }
}

const Registered registered({
    .id = "release/toolkits-differ",
    .severity = Severity::Error,
    .finds = "Wheels of one version and platform are built with different CUDA major versions.",
    .why = "Which CUDA and driver users need then depends on their Python.",
    .fix = "build every Python with one toolkit, or give each toolkit its own local version",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
