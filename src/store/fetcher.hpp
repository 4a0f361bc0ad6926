#pragma once

#include "base/error.hpp"
#include "base/progress.hpp"
#include "recipe/cell.hpp"
#include "store/cache.hpp"
#include "sys/file.hpp"

namespace wheelsmith::store {

/// Something is not in the cache, and --offline forbids getting it.
class NotCached : public Error {
 public:
  explicit NotCached(const std::string& thing)
      : Error("not in the cache, and --offline forbids getting it: " + thing), thing_(thing) {}
  const char* thing() const { return thing_.what(); }

 private:
  std::runtime_error thing_;  // A string that can be copied without throwing.
};

/// Where things from outside come from, and where they are kept.
struct Fetcher {
  Cache cache;
  bool offline = false;
  /// Files that the user has downloaded already; may be empty.
  fs::path sources_folder;
  Progress* progress = nullptr;

  /// Adds to a file what it still lacks of that at an address.
  using Getter = std::function<void(const std::string& address, sys::File& into)>;

  /// A file with the right checksum: from the sources folder, the cache, or the first mirror that has it.
  /// Throws Error, with both hashes where they differ. Wrong bytes are never kept.
  /// If the checksum is empty, any file will do but a server's error page, and the cache is not asked.
  fs::path fetch(const recipe::Download& download, const Getter& get) const;

  /// Like Cache::ensure, for an entry that needs the network. `what` completes "getting ...".
  fs::path obtain(const std::string& entry, const std::string& what,
                  const std::function<void(const fs::path&)>& fill) const;
  /// The same for Cache::ensure_intact.
  fs::path obtain_intact(const std::string& entry, const std::string& what,
                         const std::function<void(const fs::path&)>& fill) const;
};

/// Throws an Error that shows both hashes unless the file has this one; or, if none is expected,
/// that it is a placeholder.
void require_sha256(const fs::path& file, const std::string& expected, std::string_view shown_as);

}  // namespace wheelsmith::store
