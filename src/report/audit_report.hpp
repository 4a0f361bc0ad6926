#pragma once

#include <string>

#include "audit/audit.hpp"
#include "report/style.hpp"

namespace wheelsmith::report {

std::string audit_text(const audit::Result& result, const Style& style);
Value audit_json(const audit::Result& result);

}  // namespace wheelsmith::report
