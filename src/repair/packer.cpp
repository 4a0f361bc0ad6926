#include "repair/packer.hpp"

#include "base/about.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::repair {

Packer::Packer(const store::Cache& cache, const fs::path& scratch_folder, int level, Meter& meter)
    : cache_(cache),
      level_(level),
      meter_(&meter),
      scratch_(std::make_shared<sys::File>(sys::File::scratch(scratch_folder))) {}

sys::ContentSums Packer::deflate(const ByteSource& content, unsigned jobs,
                                 const std::function<void(std::string_view)>& write) {
  const auto sink = [&](std::string_view deflated, std::uint64_t content_bytes) {
    write(deflated);
    meter_->add(content_bytes);
  };
  return sys::deflate(content, sink, jobs, level_);
}

store::Packed Packer::pack(const ByteSource& content, unsigned jobs) {
  const bool is_small = content.size() <= largest_small;
  store::Packed packed = {.file = scratch_};
  std::string held;
  if (is_small) packed.sums = deflate(content, jobs, [&](std::string_view part) { held += part; });

  const std::scoped_lock lock(scratch_mutex_);
  packed.offset = scratch_->size();
  scratch_->append(held);
  if (!is_small) packed.sums = deflate(content, jobs, [&](std::string_view part) { scratch_->append(part); });
  packed.compressed_size = scratch_->size() - packed.offset;
  return packed;
}

store::Packed Packer::pack_once(Strings identity, const ByteSource& content, unsigned jobs,
                                const std::function<void()>& check) {
  // Smaller content is compressed faster than a cache entry, and its open file, would be worth.
  constexpr std::uint64_t smallest_cached = mebibyte;
  append(identity, Strings{tool_version(), sys::deflate_version(), std::to_string(level_)});
  bool is_new = false;
  const auto fill = [&](sys::File& entry) {
    is_new = true;
    check();
    return deflate(content, jobs, [&](std::string_view part) { entry.append(part); });
  };
  if (const auto packed =
          content.size() < smallest_cached ? std::nullopt : cache_.get(sys::fingerprint(identity), fill)) {
    if (!is_new) meter_->add(content.size());
    return *packed;
  }
  check();
  return pack(content, jobs);
}

}  // namespace wheelsmith::repair
