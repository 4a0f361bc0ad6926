#include "store/cache_usage.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::store {
namespace {

const Strings& sections() {
  static const Strings names = {"packed",         "work",       "downloads", "git",          "conda",
                                "conda-packages", "debian",     "wheels",    "environments", "unpacked",
                                "ccache",         "toolchains", "cross",     "probes",       "shipped",
                                "containers",     "hashes",     "copies",    "written",      "packages"};
  return names;
}

/// Their owners, ccache and conda, keep an index across their parts.
bool is_indivisible(const std::string& section) { return section == "ccache" || section == "conda-packages"; }

/// In case the cache was pointed at a folder that has other uses: an entry has a lock or a hash in its name.
bool is_ours(const fs::path& path, const fs::path& root) {
  const std::string name = path.filename();
  if (is_indivisible(name)) return sys::is_folder(root / (name == "ccache" ? "toolchains" : "conda"));
  const std::string_view stem = matches_any({"*.part", "*.ref"}, name) ? split_once(name, ".").first : name;
  const size_t digits = stem.size() - (stem.find_last_not_of("0123456789abcdef") + 1);
  return digits >= 8 || sys::is_file(path.native() + ".lock");
}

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

fs::path mark_of(const CacheEntry& entry) { return entry.path.native() + ".done"; }

}  // namespace

std::vector<CacheEntry> list_entries(const Cache& cache) {
  std::vector<CacheEntry> entries;
  Scale scale;
  for (const std::string& section : sections()) {
    const fs::path folder = cache.root() / section;
    if (!sys::is_folder(folder)) continue;
    for (const fs::path& path : is_indivisible(section) ? Paths{folder} : sys::list_folder(folder)) {
      if (matches_any({"*.done", "*.lock"}, path.native()) || !is_ours(path, cache.root())) continue;
      CacheEntry entry = {.section = section, .path = path, .last_used = fs::file_time_type::min()};
      scale.weigh(path, entry);
      scale.weigh(mark_of(entry), entry);
      entries.push_back(std::move(entry));
    }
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
  if (!sys::is_folder(cache.root())) return {};
  const sys::FileLock sole_use = cache.claim();
  std::vector<CacheEntry> removed;
  std::uint64_t total = 0;
  for (const CacheEntry& entry : list_entries(cache)) {
    total += entry.bytes;
    if (total <= limit && limit > 0) continue;
    // The mark goes first, so that a half-removed entry never counts as finished.
    for (const fs::path& path : Paths{mark_of(entry), entry.path, entry.path.native() + ".lock"})
      sys::remove_tree(path);
    removed.push_back(entry);
  }
  return removed;
}

}  // namespace wheelsmith::store
