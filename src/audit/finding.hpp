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

/// One cause, with all the files that it affects in one wheel.
struct Finding {
  struct File {
    std::string path;  ///< In the wheel. It is empty if the finding is about the wheel as a whole.
    std::vector<std::string> about;  ///< The items of the finding that apply to this file.
  };

  std::string check;  ///< "gpu/code-missing"
  Severity severity = Severity::Error;
  std::string wheel;  ///< The wheel's file name, which wheels in two folders may share.
  size_t wheel_position = 0;
  std::string path;  ///< The path of the first of `files`.
  std::vector<File> files;
  /// The libraries, symbols or other items that the message lists. The message may abridge them.
  std::vector<std::string> about;
  std::string message;
  std::string hint;
  bool fails = false;  ///< Whether it is an error, or a warning in a strict audit.
  /// Whether the release gate refuses it even as a warning: a secret, or a file that surely does not load.
  bool stops_a_release = false;
};

}  // namespace wheelsmith::audit
