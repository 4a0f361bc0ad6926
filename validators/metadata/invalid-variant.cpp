#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const wheel::Facts& facts = wheel.facts;
  const std::string path = facts.dist_info_path(pep::variant_file_name);
  if (!facts.name->is_variant()) {
    if (facts.member(path))
      found.add_at(path, "the wheel describes a variant, but its file name has no label");
  } else if (!facts.variant) {
    found.add_at(path, *facts.variant.problem);
  } else if (!facts.name->local().empty()) {
    found.add("it has a local version, so installers will not weigh it against the other variants");
  }
}

const Registered registered({
    .id = "metadata/invalid-variant",
    .severity = Severity::Error,
    .needs = {Part::Archive, Part::Name},
    .finds =
        "A wheel variant has a local version or no valid variant.json, or a plain wheel has a variant.json.",
    .why = "Installers pass over the wheel, or give it to the wrong machines.",
    .fix = "run `wheelsmith retag --as-variants` on the plain wheel",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
