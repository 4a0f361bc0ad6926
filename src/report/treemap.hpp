#pragma once

#include <vector>

#include "audit/wheel_summary.hpp"
#include "base/html.hpp"

namespace wheelsmith::report {

/// A rectangle for each part, with an area in proportion to its packed size, and a legend.
Html treemap(const std::vector<audit::WheelSummary::Part>& parts);

}  // namespace wheelsmith::report
