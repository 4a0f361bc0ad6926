#include "report/junit.hpp"

#include <algorithm>

#include "base/lists.hpp"

namespace wheelsmith::report {

Element junit_suite(const std::string& name, std::vector<Element> cases) {
  const auto count = [&](std::string_view verdict) {
    return std::to_string(std::ranges::count_if(cases, [&](const Element& test) {
      return find_by(test.children, &Element::name, verdict) != nullptr;
    }));
  };
  return {.name = "testsuite",
          .attributes = {{"name", name},
                         {"tests", std::to_string(cases.size())},
                         {"failures", count("failure")},
                         {"errors", count("error")},
                         {"skipped", count("skipped")}},
          .children = std::move(cases)};
}

Element junit_case(const std::string& group, const std::string& name, const std::string& verdict,
                   const std::string& message, const std::string& details) {
  Element test = {.name = "testcase", .attributes = {{"classname", group}, {"name", name}}};
  if (!verdict.empty()) {
    test.children.push_back({.name = verdict, .attributes = {{"message", message}}, .text = details});
  } else if (!details.empty()) {
    test.children.push_back({.name = "system-out", .text = details});
  }
  return test;
}

}  // namespace wheelsmith::report
