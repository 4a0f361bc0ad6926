#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wheelsmith::audit {

enum class Severity : std::uint8_t { Note, Warning, Error };

constexpr std::string_view name_of(Severity severity) {
  if (severity == Severity::Error) return "error";
  return severity == Severity::Warning ? "warning" : "note";
}

struct Finding {
  std::string check;  ///< "gpu/code-missing"
  Severity severity = Severity::Error;
  std::string wheel;  ///< Its file name, which wheels in two folders may share.
  size_t wheel_position = 0;
  std::string path;  ///< In the wheel; may be empty.
  /// The other files of which the same is true.
  std::vector<std::string> more_paths;
  std::string message;
  std::string hint;
  bool fails = false;  ///< An error, or a warning in a strict audit.
  /// Whether the release gate refuses it even as a warning: a secret, or a file that surely does not load.
  bool stops_a_release = false;
};

}  // namespace wheelsmith::audit
