#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const pep::Version& actual = wheel.facts.name->version;
  const auto agrees = [&](const std::string& text) {
    const auto expected = pep::Version::in_tag(text);
    return expected && *expected == (expected->local.empty() ? actual.without_local() : actual);
  };
  Strings objections;
  for (const auto& [source, versions] : wheel.options.versions) {
    if (std::ranges::any_of(versions, agrees)) continue;
    objections.push_back(versions.empty() ? source + " is missing"
                                          : fmt("{} says {}", source, abridged(versions)));
  }
  if (!objections.empty()) found.add("its version is {}, but {}", actual.text(), join(objections, " and "));
}

const Registered registered({
    .id = "release/unexpected-version",
    .severity = Severity::Error,
    .needs = {Part::Name},
    .finds = "The version is not that of --expect-version, the git tag, the version file or the recipe.",
    .why = "The wheel was built from another commit, and a published file name can never be used again.",
    .fix = "raise the version, tag that commit, and build again",
    .check = check,
    .judges = Judges::Both,
    .must_be_fixed = true,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
