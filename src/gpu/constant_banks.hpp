#pragma once

#include "gpu/code_object.hpp"

namespace wheelsmith::gpu {

/// The kernels of a cubin share two banks of constants. Bank 3 has the __constant__ variables, and bank 4 the
/// addresses of global variables, texts and functions such as printf. A kernel refers to them by offsets,
/// which change whenever another kernel adds one. So a digest takes the identity of what is at the offset in
/// its place.
class ConstantBanks {
 public:
  explicit ConstantBanks(CodeObject& cubin);
  std::uint64_t digest_of(std::string_view instructions) const;

 private:
  struct Constant {
    std::uint64_t size = 0;
    std::uint64_t identity = 0;
  };

  /// Returns nothing unless a constant is at that place.
  std::optional<std::uint64_t> identity_at(std::uint64_t bank, std::uint64_t offset) const;
  /// For a load whose offset is in a register, this blanks the number that was moved there, and returns its
  /// identity.
  std::uint64_t take_moved_offset(std::span<std::uint64_t> before, std::uint64_t load) const;

  std::map<std::pair<std::uint64_t, std::uint64_t>, Constant> constants_;  ///< By bank and offset.
};

}  // namespace wheelsmith::gpu
