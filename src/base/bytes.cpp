#include "base/bytes.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace wheelsmith {

void ByteSource::require(std::uint64_t offset, std::uint64_t count) const {
  if (!holds(offset, count)) fail("{} bytes at offset {} reach past the end, at {}", count, offset, size());
}

void ByteSource::read(std::uint64_t offset, std::span<char> into) const {
  require(offset, into.size());
  if (!into.empty()) read_within_bounds(offset, into);
}

std::string ByteSource::bytes(std::uint64_t offset, std::uint64_t count) const {
  require(offset, count);
  std::string result(count, '\0');
  read(offset, result);
  return result;
}

bool ByteSource::starts_with(std::string_view magic) const {
  return holds(0, magic.size()) && bytes(0, magic.size()) == magic;
}

void ByteSource::stream(const std::function<void(std::string_view)>& consume) const {
  std::string block;
  for (std::uint64_t offset = 0; offset < size(); offset += block.size()) {
    block.resize(std::min(mebibyte / 4, size() - offset));
    read(offset, block);
    consume(block);
  }
}

void MemorySource::read_within_bounds(std::uint64_t offset, std::span<char> into) const {
  content_.copy(into.data(), into.size(), offset);
}

Slice::Slice(const ByteSource& whole, std::uint64_t offset, std::uint64_t count)
    : whole_(&whole), offset_(offset), count_(count) {
  if (!whole.holds(offset, count))
    fail("{} bytes at offset {} reach past the end of the file", count, offset);
}

void Slice::read_within_bounds(std::uint64_t offset, std::span<char> into) const {
  whole_->read(offset_ + offset, into);
}

std::string_view ByteReader::take(std::uint64_t count) {
  if (count > rest_.size()) fail("a structure is cut short");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

std::uint64_t ByteReader::number(size_t width) {
  const std::string_view field = take(width);
  std::uint64_t value = 0;
  if (width == sizeof value && order_ == std::endian::native) {
    std::memcpy(&value, field.data(), sizeof value);
    return value;
  }
  for (size_t i = 0; i < width; ++i) {
    value = value << 8U | static_cast<unsigned char>(field[order_ == std::endian::big ? i : width - 1 - i]);
  }
  return value;
}

std::string encode_number(std::uint64_t value, size_t width, std::endian order) {
  if (width < 8 && value >> (8 * width) != 0) fail("{} does not fit in {} bytes", value, width);
  std::string field(width, '\0');
  for (size_t i = 0; i < width; ++i) field[i] = static_cast<char>(value >> (8 * i));
  if (order == std::endian::big) std::ranges::reverse(field);
  return field;
}

}  // namespace wheelsmith
