#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace wheelsmith::sys {

/// Random access to a raw deflate stream, in bounded memory. Reading forward saves the inflater's state now
/// and then, so that a later read restarts from the nearest checkpoint. For one thread at a time.
/// A read throws Error if the stream is damaged or does not have the promised size.
class InflatedSource : public ByteSource {
 public:
  /// What `compressed` is cut from must outlive this.
  InflatedSource(Slice compressed, std::uint64_t size);
  ~InflatedSource() override;
  std::uint64_t size() const override { return size_; }

 private:
  class Inflater;
  struct Block {
    std::uint64_t offset = 0;
    std::string bytes;
  };

  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override;
  const Block& block_at(std::uint64_t offset) const;

  Slice compressed_;
  std::uint64_t size_;
  std::uint64_t checkpoint_spacing_;
  mutable std::unique_ptr<Inflater> inflater_;
  mutable std::vector<std::unique_ptr<const Inflater>> checkpoints_;
  mutable std::vector<Block> recent_;  ///< The most recently used comes last.
};

}  // namespace wheelsmith::sys
