#include <unistd.h>

#include <chrono>
#include <map>
#include <mutex>
#include <ranges>

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "shared_cache/object_store.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

// CI carries this folder between jobs in archives that lose the files' times, and merges copies of it. So no
// file ever changes, and times are in names and contents. An entry is KE/Y-TIME, and the newest of a key
// counts. Each file in used/ lists when keys were last asked for.
namespace wheelsmith::shared_cache {
namespace {

constexpr std::uint64_t hour = 3600;
/// What last night's build used must outlast any limit, or a large build would never find it.
constexpr std::uint64_t always_kept = 36 * hour;
constexpr std::uint64_t longest_unused = hour * 24 * 14;
constexpr size_t listed_digits = 16;
constexpr std::uint64_t microseconds = 1'000'000;

std::uint64_t microseconds_now() {
  using namespace std::chrono;
  return static_cast<std::uint64_t>(
      floor<std::chrono::microseconds>(system_clock::now()).time_since_epoch().count());
}

/// Returns 0 for a file that is no entry. The folder may hold files of its user's too.
std::uint64_t time_of_entry(const fs::path& file) {
  const auto [rest_of_key, time] = split_once(base_name(file.native()), "-");
  return rest_of_key.size() == 62 && is_hexadecimal(rest_of_key) ? parse_number(time).value_or(0) : 0;
}

class FolderStore : public ObjectStore {
 public:
  FolderStore(fs::path folder, std::uint64_t limit) : folder_(std::move(folder)), limit_(limit) {}

  std::optional<std::string> get(const std::string& key) override {
    for (const fs::path& file : use(key) | std::views::reverse) {
      try {
        return sys::read_file(file);
      } catch (const Error&) {
        if (sys::is_file(file)) throw;  // Another run may just have evicted it.
      }
    }
    return std::nullopt;
  }

  bool has(const std::string& key) override { return !use(key).empty(); }

  void put(const std::string& key, const std::string& value) override {
    const Paths older = use(key);
    // Another machine's clock may be ahead.
    const std::uint64_t time =
        std::max(microseconds_now(), older.empty() ? 0 : time_of_entry(older.back()) + 1);
    sys::write_file(folder_ / key.substr(0, 2) / fmt("{}-{}", key.substr(2), time), value);
    for (const fs::path& file : older) unlink(file.c_str());
  }

  void close(bool trims) override {
    const std::scoped_lock lock(mutex_);
    const Paths lists = trims ? sys::list_folder(folder_ / "used", "[0-9]*-[0-9]*.keys") : Paths();
    for (const fs::path& list : lists) read_list(list);
    if (trims) trim();
    std::string text;
    for (const auto& [key, time] : last_use_) text += fmt("{} {}\n", key, time);
    if (!text.empty())
      sys::write_file(folder_ / "used" / fmt("{}-{}.keys", microseconds_now(), getpid()), text);
    for (const fs::path& list : lists) unlink(list.c_str());
  }

 private:
  struct Entry {
    std::uint64_t last_use = 0;
    std::string listed_key;
    fs::path file;
  };

  /// Returns the key's files, the newest last.
  Paths use(const std::string& key) {
    Paths files = sys::list_folder(folder_ / key.substr(0, 2), key.substr(2) + "-*");
    std::erase_if(files, [](const fs::path& file) { return time_of_entry(file) == 0; });
    const std::scoped_lock lock(mutex_);
    if (!files.empty()) last_use_[key.substr(0, listed_digits)] = static_cast<std::uint64_t>(seconds_now());
    return files;
  }

  void read_list(const fs::path& list) {
    std::string text;
    try {
      text = sys::read_file(list);
    } catch (const Error&) {
      return;  // Another run has taken it into its own.
    }
    for (const std::string_view line : lines(text)) {
      const auto [key, time] = split_once(line, " ");
      std::uint64_t& last = last_use_[std::string(key)];
      last = std::max(last, parse_number(time).value_or(0));
    }
  }

  /// Returns the newest entry of each key, and removes the others.
  std::vector<Entry> current_entries() {
    std::vector<Entry> entries;
    std::string previous;
    for (const fs::path& file : sys::find_paths(folder_, "[0-9a-f][0-9a-f]/*") | std::views::reverse) {
      const std::uint64_t written = time_of_entry(file) / microseconds;
      if (written == 0) continue;
      const std::string key = file.parent_path().filename().native() + file.filename().native().substr(0, 62);
      if (std::exchange(previous, key) == key) {
        unlink(file.c_str());
        continue;
      }
      const std::string listed = key.substr(0, listed_digits);
      entries.push_back(
          {.last_use = std::max(written, last_use_[listed]), .listed_key = listed, .file = file});
    }
    return entries;
  }

  void trim() {
    std::vector<Entry> entries = current_entries();
    std::ranges::sort(entries, std::greater(), &Entry::last_use);
    last_use_.clear();
    const auto now = static_cast<std::uint64_t>(seconds_now());
    std::uint64_t total = 0;
    for (const Entry& entry : entries) {
      std::error_code is_gone;
      const std::uint64_t size = fs::file_size(entry.file, is_gone);
      total += is_gone ? 0 : size;
      if (entry.last_use + (total > limit_ ? always_kept : longest_unused) < now) {
        unlink(entry.file.c_str());
      } else {
        last_use_[entry.listed_key] = entry.last_use;
      }
    }
  }

  fs::path folder_;
  std::uint64_t limit_;
  std::mutex mutex_;
  std::map<std::string, std::uint64_t> last_use_;  ///< In seconds, by the start of a key.
};

}  // namespace

std::unique_ptr<ObjectStore> open_folder(const fs::path& folder, std::uint64_t limit) {
  return std::make_unique<FolderStore>(folder, limit);
}

}  // namespace wheelsmith::shared_cache
