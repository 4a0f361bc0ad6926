#include "audit/size_report.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (wheel.options.max_size == 0 || wheel.facts.size <= wheel.options.max_size) return;
  found.add("it is {}, over the budget of {}; the largest members are {}{}", human_size(wheel.facts.size),
            human_size(wheel.options.max_size), largest_members(wheel.facts), SizeReport::of(wheel).text());
}

const Registered registered({
    .id = "archive/too-large",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "The wheel is larger than --max-size or the recipe allows.",
    .why = "An index may refuse it on release day.",
    .fix =
        "use `wheelsmith slim` or `wheelsmith split`, strip the binaries, or depend on the vendor's wheels",
    .check = check,
    .must_be_fixed = true,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
