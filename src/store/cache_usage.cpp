#include "store/cache_usage.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::store {
namespace {

class Scale {
 public:
  void weigh(const fs::path& path, CacheEntry& entry) {
    struct stat status = {};
    if (lstat(path.c_str(), &status) != 0) return;
    if (S_ISDIR(status.st_mode)) {
      for (const fs::path& child : sys::list_folder(path)) weigh(child, entry);
      return;
    }
    if (status.st_nlink == 1 || seen_.insert(status.st_ino).second)
      entry.bytes += static_cast<std::uint64_t>(status.st_size);
    const auto changed =
        std::chrono::file_clock::from_sys(std::chrono::system_clock::from_time_t(status.st_mtim.tv_sec) +
                                          std::chrono::nanoseconds(status.st_mtim.tv_nsec));
    entry.last_used = std::max(entry.last_used, changed);
  }

 private:
  std::set<ino_t> seen_;
};

}  // namespace

std::vector<CacheEntry> list_entries(const Cache& cache) {
  std::vector<CacheEntry> entries;
  Scale scale;
  for (const std::string& name : cache.own_entries()) {
    const fs::path path = cache.root() / name;
    if (!fs::exists(path)) continue;
    CacheEntry entry = {.section = std::string(split_once(name, "/").first),
                        .name = name,
                        .last_used = fs::file_time_type::min()};
    scale.weigh(path, entry);
    scale.weigh(path.native() + ".done", entry);
    entries.push_back(std::move(entry));
  }
  // Environments keep their licences among conda's packages, so those have to outlast them all.
  if (CacheEntry* packages = find_by(entries, &CacheEntry::section, "conda-packages")) {
    for (const CacheEntry& entry : entries) {
      if (entry.section == "conda")
        packages->last_used = std::max(packages->last_used, entry.last_used + std::chrono::nanoseconds(1));
    }
  }
  std::ranges::sort(entries, std::greater(), &CacheEntry::last_used);
  return entries;
}

std::vector<CacheEntry> prune(const Cache& cache, std::uint64_t limit) {
  if (cache.own_entries().empty()) return {};
  const sys::FileLock sole_use = cache.claim();
  std::vector<CacheEntry> removed;
  std::uint64_t total = 0;
  for (const CacheEntry& entry : list_entries(cache)) {
    total += entry.bytes;
    if (total <= limit && limit > 0) continue;
    cache.remove(entry.name);
    removed.push_back(entry);
  }
  for (const std::string& name : cache.own_entries()) {
    if (!fs::exists(cache.root() / name)) cache.remove(name);
  }
  return removed;
}

}  // namespace wheelsmith::store
