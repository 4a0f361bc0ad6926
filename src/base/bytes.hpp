#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace wheelsmith {

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

/// Random access to bytes that may be far too many to hold. A read past the end throws Error.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  virtual std::uint64_t size() const = 0;

  bool holds(std::uint64_t offset, std::uint64_t count) const {
    return offset <= size() && count <= size() - offset;
  }
  void read(std::uint64_t offset, std::span<char> into) const;
  std::string bytes(std::uint64_t offset, std::uint64_t count) const;
  bool starts_with(std::string_view magic) const;
  /// Passes all the bytes on, in order, a block at a time.
  void stream(const std::function<void(std::string_view)>& consume) const;

 private:
  virtual void read_within_bounds(std::uint64_t offset, std::span<char> into) const = 0;
  void require(std::uint64_t offset, std::uint64_t count) const;
};

class MemorySource : public ByteSource {
 public:
  explicit MemorySource(std::string content) : content_(std::move(content)) {}
  std::uint64_t size() const override { return content_.size(); }

 private:
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override;
  std::string content_;
};

/// A part of another source, which must outlive it.
class Slice : public ByteSource {
 public:
  Slice(const ByteSource& whole, std::uint64_t offset, std::uint64_t count);
  std::uint64_t size() const override { return count_; }

 private:
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override;
  const ByteSource* whole_;
  std::uint64_t offset_;
  std::uint64_t count_;
};

/// Reads the fields of a foreign structure in order. Throws Error instead of passing the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::endian order = std::endian::little)
      : rest_(bytes), order_(order) {}

  std::uint64_t number(size_t width);
  std::uint8_t u8() { return static_cast<std::uint8_t>(number(1)); }
  std::uint16_t u16() { return static_cast<std::uint16_t>(number(2)); }
  std::uint32_t u32() { return static_cast<std::uint32_t>(number(4)); }
  std::uint64_t u64() { return number(8); }
  std::string_view take(std::uint64_t count);
  void skip(std::uint64_t count) { take(count); }
  size_t remaining() const { return rest_.size(); }

 private:
  std::string_view rest_;
  std::endian order_;
};

/// The inverse of ByteReader::number. Throws Error if the value does not fit.
std::string encode_number(std::uint64_t value, size_t width, std::endian order = std::endian::little);

}  // namespace wheelsmith
