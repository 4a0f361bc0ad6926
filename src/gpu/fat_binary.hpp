#pragma once

#include "gpu/device_code.hpp"

namespace wheelsmith::gpu {

constexpr std::string_view cuda_magic = "\x50\xED\x55\xBA";
constexpr std::string_view hip_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_hip_magic = "CCOB";

/// What one source file left in a binary.
struct FatBinary {
  Container images;
  std::uint64_t size = 0;
};

/// Each reads the one at the start of `source`. Throws Error if it is malformed.
FatBinary read_cuda_fat_binary(const ByteSource& source);
FatBinary read_hip_bundle(const ByteSource& source);

}  // namespace wheelsmith::gpu
