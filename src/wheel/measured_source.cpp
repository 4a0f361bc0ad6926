#include "wheel/measured_source.hpp"

#include "sys/deflate.hpp"

namespace wheelsmith::wheel {

MeasuredSource::MeasuredSource(const ByteSource& content, const std::string& algorithm, unsigned jobs,
                               Meter& meter)
    : content_(&content), meter_(&meter) {
  if (algorithm != "sha256") other_.emplace(algorithm);
  if (jobs > 1 && content.size() >= 32 * mebibyte)
    relay_.emplace([this](std::string_view bytes) { hash(bytes); });
}

MeasuredSource::Sums MeasuredSource::finish() {
  catch_up(size());
  relay_.reset();
  const std::string sha256 = sha256_.finish();
  return {.crc32 = crc32_, .sha256 = sha256, .digest = other_ ? other_->finish() : sha256};
}

void MeasuredSource::read_within_bounds(std::uint64_t offset, std::span<char> into) const {
  catch_up(offset);
  content_->read(offset, into);
  if (offset + into.size() > measured_) measure(std::string_view(into).substr(measured_ - offset));
}

void MeasuredSource::catch_up(std::uint64_t offset) const {
  if (offset > measured_)
    Slice(*content_, measured_, offset - measured_).stream([&](std::string_view block) { measure(block); });
}

void MeasuredSource::measure(std::string_view bytes) const {
  relay_ ? relay_->pass(bytes) : hash(bytes);
  measured_ += bytes.size();
  meter_->add(bytes.size());
}

void MeasuredSource::hash(std::string_view bytes) const {
  sha256_.add(bytes);
  if (other_) other_->add(bytes);
  crc32_ = sys::crc32(crc32_, bytes);
}

}  // namespace wheelsmith::wheel
