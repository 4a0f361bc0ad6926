#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace wheelsmith::pep {

using MarkerValues = std::map<std::string, std::string, std::less<>>;

/// Those that are the same on every Linux system of that machine.
MarkerValues linux_marker_values(const std::string& machine);

/// Evaluates a PEP 508 marker. The result is empty where it depends on a variable that `values` leaves out.
/// Throws Error if the marker is not valid.
std::optional<bool> evaluate_marker(std::string_view marker, const MarkerValues& values);

}  // namespace wheelsmith::pep
