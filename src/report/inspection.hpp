#pragma once

#include <string>

#include "audit/subject.hpp"
#include "compare/kernels.hpp"
#include "report/style.hpp"

namespace wheelsmith::report {

/// The facts of a wheel, with no verdicts. Its name and archive must be readable.
Value inspection_json(const audit::Subject& wheel, const compare::WheelKernels& kernels);
/// From what `inspection_json` gives.
std::string inspection_text(const Value& inspection, const Style& style);

}  // namespace wheelsmith::report
