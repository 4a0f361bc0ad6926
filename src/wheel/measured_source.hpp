#pragma once

#include <optional>
#include <string>

#include "base/bytes.hpp"
#include "base/meter.hpp"
#include "sys/hash.hpp"
#include "sys/relay.hpp"

namespace wheelsmith::wheel {

/// Hashes content as it is read, each byte once, so that a parser can ride along with the hashing pass.
/// What the parser skips is hashed on the way.
class MeasuredSource : public ByteSource {
 public:
  struct Sums {
    std::uint32_t crc32 = 0;
    std::string sha256;  ///< Both digests are raw bytes.
    std::string digest;  ///< This one uses the algorithm that was asked for.
  };

  /// With more than one job, large content is hashed on a second thread.
  MeasuredSource(const ByteSource& content, const std::string& algorithm, unsigned jobs, Meter& meter);
  std::uint64_t size() const override { return content_->size(); }
  /// Reads the rest of the content, and returns its sums.
  Sums finish();

 private:
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override;
  void catch_up(std::uint64_t offset) const;
  void measure(std::string_view bytes) const;
  void hash(std::string_view bytes) const;

  const ByteSource* content_;
  Meter* meter_;
  mutable std::uint64_t measured_ = 0;
  mutable std::uint32_t crc32_ = 0;
  mutable sys::Hasher sha256_;
  mutable std::optional<sys::Hasher> other_;
  mutable std::optional<sys::Relay> relay_;
};

}  // namespace wheelsmith::wheel
