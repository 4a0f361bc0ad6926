#pragma once

#include "base/value.hpp"
#include "gpu/target.hpp"
#include "sys/path.hpp"

namespace wheelsmith::testing {

/// Writes the folder by which AMD's driver would describe a machine with one GPU of that target. `settings`
/// is configs/mock_gpu.toml.
void write_mock_topology(const fs::path& folder, const gpu::Target& target, const Value& settings);

}  // namespace wheelsmith::testing
