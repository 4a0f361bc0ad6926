#pragma once

#include "gpu/device_code.hpp"

namespace wheelsmith::gpu {

constexpr std::string_view cuda_magic = "\x50\xED\x55\xBA";
constexpr std::string_view hip_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_hip_magic = "CCOB";
constexpr std::uint64_t cuda_header_size = 16;

/// Each reads the one at the start of `source`. Throws Error if it is malformed.
Container read_cuda_fat_binary(const ByteSource& source);
Container read_hip_bundle(const ByteSource& source);

/// The header of a prunable fat binary whose entries have that many bytes.
std::string cuda_header(std::uint64_t entries_size);

}  // namespace wheelsmith::gpu
