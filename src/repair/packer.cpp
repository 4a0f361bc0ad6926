#include "repair/packer.hpp"

#include "base/about.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "sys/hash.hpp"
#include "sys/splice.hpp"

namespace wheelsmith::repair {

namespace {

/// From samples, so that packing need not wait for the hash of a library that the cache has never seen.
/// Edits show in the last one.
std::string quick_key(const ByteSource& content, const std::string& method) {
  constexpr std::uint64_t steps = 64;
  constexpr std::uint64_t sample_size = 4096;
  Strings parts = {method, std::to_string(content.size())};
  for (std::uint64_t i = 0; i <= steps; ++i)
    parts.push_back(content.bytes((content.size() - sample_size) * i / steps, sample_size));
  return sys::fingerprint(parts);
}

}  // namespace

Packer::Packer(const store::Cache& cache, fs::path scratch_folder, int level, Meter& meter)
    : cache_(cache),
      scratch_folder_(std::move(scratch_folder)),
      level_(level),
      meter_(&meter),
      for_small_(std::make_shared<sys::File>(sys::File::scratch(scratch_folder_))) {}

sys::DeflateSink Packer::metered(std::function<void(std::string_view)> write) {
  return [this, writer = std::move(write)](std::string_view deflated, std::uint64_t content_bytes) {
    writer(deflated);
    meter_->add(content_bytes);
  };
}

store::Packed Packer::keep(std::uint64_t size, const Producer& produce) {
  if (size > largest_small) {
    const auto file = std::make_shared<sys::File>(sys::File::scratch(scratch_folder_));
    const sys::ContentSums sums = produce(metered([&](std::string_view part) { file->append(part); }));
    return {.file = file, .compressed_size = file->size(), .sums = sums};
  }
  std::string deflated;
  const sys::ContentSums sums = produce(metered([&](std::string_view part) { deflated += part; }));
  const std::scoped_lock lock(mutex_);
  for_small_->append(deflated);
  return {.file = for_small_,
          .offset = for_small_->size() - deflated.size(),
          .compressed_size = deflated.size(),
          .sums = sums};
}

store::Packed Packer::pack(const ByteSource& content, unsigned jobs, int level) {
  return keep(content.size(),
              [&](const sys::DeflateSink& sink) { return sys::deflate(content, sink, jobs, level); });
}

store::Packed Packer::splice(const ByteSource& deflated, std::uint64_t original_size,
                             const Patchwork& edited) {
  return keep(edited.size(), [&](const sys::DeflateSink& sink) {
    return sys::splice(deflated, original_size, edited, sink);
  });
}

store::Packed Packer::pack_once(const Reusable& reusable, unsigned jobs) {
  const ByteSource& content = reusable.content;
  // Smaller content is compressed faster than a cache entry, and its open file, would be worth.
  constexpr std::uint64_t smallest_cached = mebibyte;
  const std::string method = fmt("{} {} {}", tool_version(), sys::deflate_version(), level_);
  const auto whole_identity = [&] { return method + to_json(reusable.identity()); };
  bool is_new = false;
  const auto produce = [&](const sys::DeflateSink& sink) {
    is_new = true;
    const sys::ContentSums sums = sys::deflate(
        content, sink, jobs, level_ == sys::adaptive_compression ? sys::level_that_repays(content) : level_);
    reusable.when_packed(sums);
    return sums;
  };
  const auto fill = [&](const store::PackedCache::Writer& write) { return produce(metered(write)); };
  const auto cached = content.size() < smallest_cached
                          ? std::nullopt
                          : cache_.get(quick_key(content, method), whole_identity, fill);
  if (cached && !is_new) meter_->add(content.size());
  return cached ? *cached : keep(content.size(), produce);
}

}  // namespace wheelsmith::repair
