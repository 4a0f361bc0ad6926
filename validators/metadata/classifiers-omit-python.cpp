#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const pep::Headers& metadata, Observations& found) {
  constexpr std::string_view prefix = "Programming Language :: Python :: ";
  Strings listed;
  for (const std::string& classifier : metadata.all("Classifier")) {
    if (classifier.starts_with(prefix) && pep::Python::parse(classifier.substr(prefix.size())))
      listed.push_back(classifier.substr(prefix.size()));
  }
  for (const std::string& abi : wheel.facts.name->abis) {
    const auto python = pep::Python::parse(abi);
    if (!python || listed.empty() || contains(listed, python->version())) continue;
    found
        .add("the classifiers list Python {}, but the wheel is for {}", join(listed, ", "), python->version())
        .with_hint(fmt("add the classifier '{}{}'", prefix, python->version()));
  }
}

const Registered registered({
    .id = "metadata/classifiers-omit-python",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Metadata},
    .finds = "The classifiers list Python versions, but not the wheel's own.",
    .why = "The project's page tells users that their Python is not supported.",
    .fix = "add the classifier",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
