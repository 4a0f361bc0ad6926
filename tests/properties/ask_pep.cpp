// Answers questions on versions, specifiers and markers, so that test_against_packaging.py can compare.
// Usage: ask-pep FILE, where each line of the file is a question and its operands, with tabs between them.

#include <iostream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "pep/requirement.hpp"
#include "sys/file.hpp"

namespace wheelsmith::pep {
namespace {

Version version(const std::string& text) {
  const auto parsed = Version::parse(text);
  if (!parsed) fail("no version");
  return *parsed;
}

std::string answer(const Strings& line) {
  const std::string& question = line.at(0);
  if (question == "normalise") return version(line.at(1)).text();
  if (question == "less") return fmt("{}", version(line.at(1)) < version(line.at(2)));
  if (question == "allows") {
    const auto specifiers = Specifiers::parse(line.at(1));
    if (!specifiers) fail("no specifiers");
    return fmt("{}", specifiers->allows(version(line.at(2))));
  }
  MarkerValues values;
  for (const std::string& assignment : words(line.at(2))) values.emplace(split_once(assignment, "="));
  return fmt("{}", Requirement::parse(line.at(1)).may_apply(values));
}

}  // namespace
}  // namespace wheelsmith::pep

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the test.
  using namespace wheelsmith;
  const std::string questions = sys::read_file(argv[1]);
  for (const std::string_view line : lines(questions)) {
    try {
      std::cout << pep::answer(split(line, '\t')) << '\n';
    } catch (const Error&) {
      std::cout << "invalid\n";
    }
  }
}
