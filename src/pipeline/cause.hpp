#pragma once

#include <string>

namespace wheelsmith::pipeline {

/// A failure that is the machine's or the network's, and not the project's.
struct Cause {
  std::string name;  ///< Such as "timeout" or "disk_full"; or empty.

  /// By what the failure says of itself.
  static Cause of(std::string_view error);

  /// Whether the same run again, with nothing changed, may well pass.
  bool can_retry_help() const;
  /// What happened and what to do; empty without a name.
  std::string advice() const;
};

}  // namespace wheelsmith::pipeline
