#include "testing/driver.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "base/xml.hpp"
#include "sys/folder.hpp"
#include "testing/suite.hpp"

namespace wheelsmith::testing {
namespace {

/// JUnit has "unit.test_nn.TestNN" where pytest says "unit/test_nn.py::TestNN".
std::string id_of(const Element& test) {
  Strings parts = words(replace_all(test.attribute("classname"), ".", " "));
  parts.push_back(test.attribute("name"));
  const auto first_class = std::find_if(parts.begin(), parts.end() - 1, [](const std::string& part) {
    return lower(part.substr(0, 1)) != part.substr(0, 1);
  });
  std::string file = test.attribute("file");
  if (first_class != parts.begin() && parts.front() != "__main__")
    file = join({parts.begin(), first_class}, "/") + ".py";
  parts.erase(parts.begin(), first_class);
  if (!file.empty()) parts.insert(parts.begin(), file);
  return join(parts, "::");
}

bool is_failure(const Element& element) { return element.name == "failure" || element.name == "error"; }

Case case_of(const Element& element) {
  Case test = {.id = id_of(element)};
  const std::string time = element.attribute("time");
  std::from_chars(time.data(), time.data() + time.size(), test.seconds);
  // googletest and CTest may say only in these attributes that a test failed or did not run.
  for (const std::string& word : {lower(element.attribute("status")), lower(element.attribute("result"))}) {
    const bool failed = matches_any({"fail*", "error*"}, word);
    if (!failed && !matches_any({"not*run", "disabled", "suppressed", "skip*", "ignored"}, word)) continue;
    test = {.id = test.id,
            .outcome = failed ? Outcome::Failed : Outcome::Skipped,
            .message = fmt("the driver reports it as '{}'", word)};
    break;
  }
  for (const Element& child : element.children) {
    const bool failed = is_failure(child);
    if (!failed && (child.name != "skipped" || test.outcome == Outcome::Failed)) continue;
    test.outcome = failed ? Outcome::Failed : Outcome::Skipped;
    test.message = split_once(child.attribute("message"), "\n").first;
    test.details = failed ? child.text : "";
  }
  return test;
}

/// Returns how many failures there are in the element. Those of no test are problems.
std::uint64_t add_cases(const Element& element, std::vector<Case>& cases, Strings& problems) {
  if (element.name == "testcase") {
    const Case& test = cases.emplace_back(case_of(element));
    // googletest reports the failure of a suite's set-up as a test without a name.
    if (test.outcome == Outcome::Failed && element.attribute("name").empty())
      problems.push_back(fmt("the driver reports an error outside any test: {}", test.message));
    return std::max<std::uint64_t>(test.outcome == Outcome::Failed ? 1 : 0,
                                   std::ranges::count_if(element.children, is_failure));
  }
  if (is_failure(element)) {
    const std::string message = element.attribute("message");
    problems.push_back(fmt("the driver reports an error outside any test: {}",
                           split_once(trim(message.empty() ? element.text : message), "\n").first));
    return 1;
  }
  std::uint64_t found = 0;
  for (const Element& child : element.children) found += add_cases(child, cases, problems);
  const std::uint64_t claimed = parse_number(element.attribute("failures")).value_or(0) +
                                parse_number(element.attribute("errors")).value_or(0);
  if (claimed > found)
    problems.push_back(fmt("the driver counts {} in the suite '{}', but reports only {}",
                           count_of(claimed, "failure"), element.attribute("name"), found));
  return std::max(found, claimed);
}

std::vector<Case> read_reports(const fs::path& reports, Result& result) {
  std::vector<Case> cases;
  for (const fs::path& file : sys::files_under(reports)) {
    try {
      if (file.extension() == ".xml")
        add_cases(parse_xml(sys::read_file(file), file.lexically_relative(reports)), cases, result.problems);
    } catch (const Error& error) {
      result.problems.push_back(fmt("a report of the driver cannot be read: {}", error.what()));
    }
  }
  return cases;
}

}  // namespace

void run_driver(const CleanRoom& room, Skipping& skipping, Result& result) {
  const Request& request = room.wheel().request;
  const fs::path reports = room.folder() / "junit";
  const fs::path suite = copy_suite(room, result);
  sys::make_folder(reports);
  const Strings patterns = request.recheck ? Strings() : skipping.patterns();
  sys::write_file(room.folder() / "skips.txt", join(patterns, "\n") + (patterns.empty() ? "" : "\n"));
  sys::Command command = room.command({"/bin/sh", "-ec", request.settings.driver});
  command.folder = sys::is_folder(suite) ? suite : suite.parent_path();
  if (suite.empty()) command.folder = room.folder() / "suite";
  command.environment.insert({{"WHEELSMITH_JUNIT_DIR", reports},
                              {"PYTEST_ADDOPTS", "--rootdir=" + shell_quote(command.folder.native())},
                              {"WHEELSMITH_SKIPS", room.folder() / "skips.txt"},
                              {"WHEELSMITH_SHARD", std::to_string(request.shard.number)},
                              {"WHEELSMITH_SHARDS", std::to_string(request.shard.count)}});
  const sys::Outcome outcome = sys::run(command);

  std::vector<Case> cases = read_reports(reports, result);
  // Exit code 1 is how drivers say that tests failed. Any other may mean that tests are missing from the
  // reports.
  if (!outcome.ok() &&
      (outcome.exit_code != 1 || outcome.timed_out_after || !find_by(cases, &Case::outcome, Outcome::Failed)))
    result.problems.push_back(fmt("the driver failed outside any test ({}):\n{}", outcome.status_text(),
                                  last_lines(outcome.output, 12)));
  if (outcome.output.contains("! stopping after "))
    result.problems.emplace_back(
        "the driver's pytest stopped at a failure, so tests are missing; take -x or --maxfail out");
  for (Case& test : cases) {
    // This is how pytest reports a file that it could not import.
    const bool is_uncollected = test.message == "collection failure";
    if (is_uncollected && !test.id.contains("::")) test.id = replace_all(test.id, ".", "/") + ".py";
    const recipe::Skip* skip = skipping.entry_for(test.id);
    if (is_uncollected && !skip) result.problems.push_back(fmt("{} could not be collected", test.id));
    if (skip && !request.recheck)
      test = {.id = test.id, .outcome = Outcome::Skipped, .message = skip->reason};
    if (skip || !request.recheck) result.tests.push_back(std::move(test));
  }
}

}  // namespace wheelsmith::testing
