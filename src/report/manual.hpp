#pragma once

#include <string>

#include "audit/validator.hpp"
#include "report/style.hpp"

namespace wheelsmith::report {

std::string manual_text(const audit::Validator& validator, const Style& style);
/// A line for each check.
std::string checks_text(const Style& style);
/// docs/checks.md.
std::string checks_markdown();

}  // namespace wheelsmith::report
