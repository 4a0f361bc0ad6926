#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "store/cache.hpp"
#include "sys/deflate.hpp"
#include "sys/file.hpp"

namespace wheelsmith::store {

/// Deflated content, at the start of a file or further in.
struct Packed {
  std::shared_ptr<const sys::File> file;
  std::uint64_t offset = 0;
  std::uint64_t compressed_size = 0;
  sys::ContentSums sums;
};

/// The part of the cache that holds libraries, edited and compressed. Any number of processes may share it.
class PackedCache {
 public:
  explicit PackedCache(Cache cache) : cache_(std::move(cache)) {}

  using Writer = std::function<void(std::string_view)>;

  /// An entry is found by `key`, and handed out only if `identity` agrees too. That may be slow to work out,
  /// and for a new entry it is asked for last.
  ///
  /// `fill` writes the deflate stream. It is called if the entry is missing, damaged or another's, while
  /// other callers wait. Empty if that fails, since a cache that cannot be written must only cost time.
  std::optional<Packed> get(const std::string& key, const std::function<std::string()>& identity,
                            const std::function<sys::ContentSums(const Writer&)>& fill) const;

  /// Removes the entries that have gone unused longest, until the rest fit. Whoever has one open can go on.
  void trim_to(std::uint64_t limit) const;

 private:
  Cache cache_;
};

}  // namespace wheelsmith::store
