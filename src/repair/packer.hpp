#pragma once

#include <functional>
#include <memory>
#include <string>

#include "store/cache.hpp"
#include "sys/deflate.hpp"

namespace wheelsmith::repair {

/// Deflated content, at the start of a file or further in.
struct Packed {
  std::shared_ptr<const sys::File> file;
  std::uint64_t offset = 0;
  std::uint64_t compressed_size = 0;
  sys::ContentSums sums;
};

/// Compresses new and edited members into files, from which the zip writer copies them.
class Packer {
 public:
  Packer(store::Cache cache, const fs::path& scratch_folder, unsigned jobs);

  Packed pack(const ByteSource& content);

  /// For content that `key` determines wholly, such as a vendor library that every Python's wheel bundles.
  /// `check` runs before the content is first packed. A damaged cache entry is made again.
  Packed pack_once(const std::string& key, const ByteSource& content, const std::function<void()>& check);

 private:
  store::Cache cache_;
  std::shared_ptr<sys::File> scratch_;
  unsigned jobs_;
};

}  // namespace wheelsmith::repair
