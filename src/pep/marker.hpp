#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace wheelsmith::pep {

using MarkerValues = std::map<std::string, std::string, std::less<>>;

/// Evaluates a PEP 508 marker. The result is empty where it depends on a variable that `values` leaves out.
/// Throws Error if the marker is not valid.
std::optional<bool> evaluate_marker(std::string_view marker, const MarkerValues& values);

}  // namespace wheelsmith::pep
