#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "base/lists.hpp"
#include "base/meter.hpp"
#include "store/packed_cache.hpp"

namespace wheelsmith::repair {

/// Compresses new and edited members into files, from which the zip writer copies them. For any number of
/// threads.
class Packer {
 public:
  Packer(const store::Cache& cache, const fs::path& scratch_folder, int level, Meter& meter);

  /// Content up to this size may be packed by several calls at once; larger content by one at a time.
  static constexpr std::uint64_t largest_small = 4 * mebibyte;

  store::Packed pack(const ByteSource& content, unsigned jobs);

  /// For content that `identity` determines wholly, such as a vendor library that every Python's wheel
  /// bundles. `check` runs before the content is first packed.
  store::Packed pack_once(Strings identity, const ByteSource& content, unsigned jobs,
                          const std::function<void()>& check);

 private:
  sys::ContentSums deflate(const ByteSource& content, unsigned jobs,
                           const std::function<void(std::string_view)>& write);

  store::PackedCache cache_;
  int level_;
  Meter* meter_;
  std::mutex scratch_mutex_;
  std::shared_ptr<sys::File> scratch_;
};

}  // namespace wheelsmith::repair
