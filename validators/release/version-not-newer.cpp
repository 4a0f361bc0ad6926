#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Release& release, Observations& found) {
  const pep::Version version = release.wheels.front()->name->version.without_local();
  const auto is_not_older = [&](const compare::Profile* old) {
    return old->name->version.without_local() >= version;
  };
  if (const auto* old = find_by(release.baseline, is_not_older, true)) {
    found.add("its version is {}, and the baseline's is {}", version.text(), (*old)->name->version.text());
  }
}

const Registered registered({
    .id = "release/version-not-newer",
    .severity = Severity::Warning,
    .only_with = Option::Baseline,
    .finds = "With --baseline: a version that is not above the previous release's.",
    .why = "Installers will not upgrade to it, and an index refuses a file name that it has had.",
    .fix = "raise the version",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
