#pragma once

// These take the cubins and AMD code objects out of their containers, one at a time.

#include "base/bytes.hpp"
#include "gpu/target.hpp"

namespace wheelsmith::gpu {

/// `unpack` throws Error if only that one is damaged. The visitor need not call it.
using CodeVisitor = std::function<void(const Target& target, const std::function<std::string()>& unpack)>;

/// Each reads the container at the start of `source`. Throws Error if its table is malformed.
void unpack_cuda_fat_binary(const ByteSource& source, const CodeVisitor& visit);
void unpack_hip_bundle(const ByteSource& source, const CodeVisitor& visit);
void unpack_kernel_pack(const ByteSource& source, const CodeVisitor& visit);

/// A code object is held in memory whole.
constexpr std::uint64_t largest_code_object = 1024 * mebibyte;
/// Throws Error if that much is too large to hold, or cannot be real code of that stored size.
void require_plausible_size(std::uint64_t stored, std::uint64_t plain,
                            std::uint64_t largest = largest_code_object);

}  // namespace wheelsmith::gpu
