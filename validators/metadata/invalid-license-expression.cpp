#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

std::string problem_with(const std::string& expression, const policy::WordList& licences) {
  int depth = 0;
  bool wants_operand = true;
  for (const std::string& token : words(replace_all(replace_all(expression, "(", " ( "), ")", " ) "))) {
    const std::string word = lower(token);
    const bool is_operator = word == "and" || word == "or" || word == "with";
    if (wants_operand == (is_operator || word == ")")) return fmt("'{}' is out of place", token);
    if (word == "(") ++depth;
    if (word == ")" && --depth < 0) return "a bracket is never opened";
    wants_operand = is_operator || word == "(";
    const bool is_licence = !wants_operand && word != ")";
    if (is_licence && !word.starts_with("licenseref-") && !licences.has(split_once(word, "+").first))
      return fmt("'{}' is no SPDX identifier", token);
  }
  return wants_operand || depth > 0 ? "it ends too soon" : "";
}

void check(const Subject& wheel, Observations& found) {
  for (const std::string& expression : wheel.facts.metadata->all("License-Expression")) {
    const std::string problem = problem_with(expression, wheel.policy.licenses);
    if (!problem.empty())
      found.push_back({wheel.metadata_path(), fmt("License-Expression '{}': {}", expression, problem)});
  }
}

const Registered registered({
    .id = "metadata/invalid-license-expression",
    .severity = Severity::Error,
    .needs = {Part::Metadata},
    .finds = "A License-Expression that is not a valid SPDX expression.",
    .why = "PyPI and licence scanners refuse it.",
    .fix = "use SPDX identifiers, such as \"BSD-3-Clause AND Apache-2.0\", or LicenseRef-NAME for others",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
