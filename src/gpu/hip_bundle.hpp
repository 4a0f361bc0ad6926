#pragma once

#include <memory>
#include <optional>

#include "gpu/device_code.hpp"

namespace wheelsmith::gpu {

/// The table at the start of a plain offload bundle.
struct BundleTable {
  struct Entry {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::string id;  ///< "hipv4-amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-"

    /// Empty for the host's entry, and for one without code.
    std::optional<Target> target() const;
  };
  std::vector<Entry> entries;

  /// Throws Error if it is malformed.
  static BundleTable read(const ByteSource& bundle);
  std::string bytes() const;
  /// Up to the end of the last entry.
  std::uint64_t bundle_size() const;
};

/// The header that a compressed bundle puts before the plain one.
struct CompressedBundle {
  std::uint16_t version = 0;
  bool is_zstd = false;    ///< Otherwise it is zlib.
  std::uint64_t size = 0;  ///< With this header.
  std::uint64_t plain_size = 0;
  std::string hash;  ///< The first eight bytes of the plain bundle's MD5.

  /// Throws Error if it is malformed.
  static CompressedBundle read(const ByteSource& source);
  std::string bytes() const;
  /// Less than `size` in a bundle that has been pruned.
  std::uint64_t end_of_code(const ByteSource& source) const;
  /// The plain bundle, for which zstd may take 2 to the power of `window_bits` bytes of memory.
  std::unique_ptr<ByteSource> open(const ByteSource& source, int window_bits) const;
};

}  // namespace wheelsmith::gpu
