#pragma once

#include <cstdint>
#include <string_view>

namespace wheelsmith {

/// Why something failed, where the fault is the machine's or the network's and not the project's.
enum class Cause : std::uint8_t {
  None,
  DiskFull,
  Timeout,
  OutOfMemory,
  HiddenDownload,
  Network,
  Cancelled,
  NodeFailure
};

/// "disk_full"; empty for None.
std::string_view name_of(Cause cause);
/// None for an unknown name.
Cause cause_named(std::string_view name);
/// Whether the same run again, with nothing changed, may well pass.
bool can_retry_help(Cause cause);
/// What happened and what to do; empty for None.
std::string_view advice_for(Cause cause);

/// A guess from the output of a compiler or a package client. It is never applied to a test's output.
Cause cause_in_log(std::string_view output);
Cause cause_of_errno(int number);

}  // namespace wheelsmith
