#pragma once

#include "sys/process.hpp"

namespace wheelsmith::compile {

/// Runs a command with the network cut, and adds the addresses that it asked for to `refused`. `folder` gets
/// two working files. Throws Error if the system does not allow the cut.
sys::Outcome run_without_network(sys::Command command, const fs::path& python, const fs::path& folder,
                                 Strings& refused);

}  // namespace wheelsmith::compile
