#include "audit/validator.hpp"
#include "pep/name.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const pep::WheelName& name = *wheel.facts.name;
  const auto report = [&](const std::string& what, const std::string& hint) {
    found.add("{} refuses {}", wheel.index.name, what).with_hint(hint);
  };
  if (name.distribution != pep::escaped_name(name.distribution) || name.version_text != name.version.text()) {
    report("a name that is not normalised", fmt("update the build backend, so that it writes {}-{}",
                                                pep::escaped_name(name.distribution), name.version.text()));
  }
  if (!name.local().empty() && !wheel.index.takes_local_versions) {
    report("the local version +" + name.local().text(),
           "build the variant for this index without a local version");
  }
  if (name.is_variant() && !wheel.index.takes_variants)
    report("the variant label " + name.label, "publish variants to a static index, and the plain wheel here");
  for (const std::string& platform : name.platforms) {
    if (!matches_any(wheel.index.platforms, platform))
      report("the platform " + platform, "run `wheelsmith repair`");
  }
}

const Registered registered({
    .id = "index/file-name-refused",
    .severity = Severity::Error,
    .needs = {Part::Name},
    .only_with = Option::Index,
    .finds = "The index refuses the file name, for example for a local version or a plain linux tag.",
    .why = "The upload fails.",
    .fix = "repair the wheel, and keep local versions for an index of your own",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
