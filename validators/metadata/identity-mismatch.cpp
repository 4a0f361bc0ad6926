#include "audit/validator.hpp"
#include "pep/name.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const wheel::Facts& facts = wheel.facts;
  const auto compare = [&](const std::string& path, std::string_view name, std::string_view version) {
    if (pep::canonical_name(name) != pep::canonical_name(facts.name->distribution)) {
      found.add_at(path, "the name is '{}', but the file name says '{}'", name, facts.name->distribution);
    }
    if (pep::Version::parse(version) != facts.name->version) {
      found.add_at(path, "the version is '{}', but the file name says '{}'", version,
                   facts.name->version_text);
    }
  };
  compare(facts.dist_info_path("METADATA"), facts.metadata->first("Name").value_or(""),
          facts.metadata->first("Version").value_or(""));
  if (!found.empty() || facts.is_sdist()) return;
  const std::string stem = fs::path(facts.dist_info).stem();
  const size_t dash = stem.rfind('-');
  compare(facts.dist_info, stem.substr(0, dash), stem.substr(dash + 1));
}

const Registered registered({
    .id = "metadata/identity-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Metadata},
    .finds = "METADATA or the .dist-info folder has another name or version than the file.",
    .why = "pip discards the wheel, and falls back to an older release.",
    .fix = "set the version at build time, instead of renaming the file",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
