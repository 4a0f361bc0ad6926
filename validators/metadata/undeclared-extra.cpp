#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const pep::Headers& metadata, Observations& found) {
  Strings extras = metadata.all("Provides-Extra");
  extras.emplace_back("");
  for (const pep::Requirement& requirement : pep::valid_requirements(metadata.all("Requires-Dist"))) {
    if (!requirement.marker.contains("extra")) continue;
    if (std::ranges::none_of(
            extras, [&](const std::string& extra) { return requirement.may_apply({{"extra", extra}}); })) {
      found.add("no declared extra satisfies ").listing({fmt("'{}'", requirement.text())});
    }
  }
}

const Registered registered({
    .id = "metadata/undeclared-extra",
    .severity = Severity::Warning,
    .finds = "A requirement belongs to an extra that no Provides-Extra declares.",
    .why = "Users cannot ask for it.",
    .fix = "declare the extra, or correct its name",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
