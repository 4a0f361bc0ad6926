#pragma once

#include "base/xml.hpp"

namespace wheelsmith::report {

/// A <testsuite> with the counts that its cases add up to.
Element junit_suite(const std::string& name, std::vector<Element> cases);
/// `verdict` is "failure", "error" or "skipped"; or empty for a pass.
Element junit_case(const std::string& group, const std::string& name, const std::string& verdict = "",
                   const std::string& message = "", const std::string& details = "");

}  // namespace wheelsmith::report
