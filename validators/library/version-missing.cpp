#include "audit/validator.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (!wheel.link_model) return;
  for (const elf::Link& link : wheel.link_model->links()) {
    const Strings missing = wheel::missing_versions(link);
    if (!missing.empty())
      found.add_at(wheel.member_name(link.from), "it needs {}, which {} does not have", abridged(missing),
                   wheel::shown_path(link.to.path));
  }
}

const Registered registered({
    .id = "library/version-missing",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A symbol version that the library which will be loaded does not have.",
    .why = "The loader refuses the file. It was linked against a newer release than the one that is bundled "
           "or required.",
    .fix = "bundle or require the release that it was linked against",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
