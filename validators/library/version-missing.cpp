#include "audit/validator.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (!wheel.link_model) return;
  for (const elf::Link& link : wheel.link_model->links()) {
    const Strings missing = wheel::missing_versions(link);
    if (!missing.empty())
      found
          .add_at(wheel.member_name(link.from), "{} does not have the symbol version ",
                  wheel::shown_path(link.to.path))
          .listing(missing);
  }
}

const Registered registered({
    .id = "library/version-missing",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A library lacks a symbol version that a file needs from it.",
    .why = "The loader refuses the file.",
    .fix = "bundle or require the release that the file was linked against",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
