#pragma once

#include "base/patchwork.hpp"
#include "sys/deflate.hpp"

namespace wheelsmith::sys {

/// Makes a deflate stream of `edited` out of that of its original, which has `original_size` bytes: only the
/// parts around the edits are compressed anew. `edited` must not move any of the original's bytes.
ContentSums splice(const ByteSource& deflated, std::uint64_t original_size, const Patchwork& edited,
                   const DeflateSink& sink);

}  // namespace wheelsmith::sys
