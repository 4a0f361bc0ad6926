#include "store/supply.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/http.hpp"

namespace wheelsmith::store {
namespace {

/// A download that breaks off stays in `partial`, to be continued; a whole but wrong one does not.
void download_checked(const std::string& url, const std::string& sha256, const fs::path& partial,
                      Progress& progress) {
  sys::File file = sys::File::open_to_append(partial);
  const bool resumed = file.size() > 0;
  try {
    sys::download(url, file, progress);
    if (resumed && sys::sha256_of(file) != sha256) {
      file.clear();  // The part that was there may be what is wrong.
      sys::download(url, file, progress);
    }
  } catch (const Error&) {
    if (file.size() == 0) sys::remove_tree(partial);
    throw;
  }
  try {
    require_sha256(partial, sha256, sys::url_for_display(url));
  } catch (const Error&) {
    sys::remove_tree(partial);
    throw;
  }
}

}  // namespace

void require_sha256(const fs::path& file, const std::string& expected, std::string_view shown_as) {
  const sys::File content = sys::File::open(file);
  const std::string actual = sys::sha256_of(content);
  if (actual == expected) return;
  const std::string start = lower(content.bytes(0, std::min<std::uint64_t>(content.size(), 512)));
  std::string guess;
  if (start.contains("<html") || start.contains("<!doctype html")) guess = "; it is an HTML page";
  if (start.starts_with("version https://git-lfs")) guess = "; it is a Git LFS pointer";
  fail("{} has the wrong checksum ({}{})\n  expected sha256 {}\n  actual   sha256 {}", shown_as,
       human_size(content.size()), guess, expected, actual);
}

fs::path Supply::fetch(const recipe::Download& download) const {
  if (fs::path given = sources_folder / download.file_name; !sources_folder.empty() && sys::is_file(given)) {
    require_sha256(given, download.sha256, given.native());
    return given;
  }
  fs::path kept = cache.root() / "downloads" / download.sha256;
  const sys::FileLock lock(cache.root() / "locks" / download.sha256);
  if (sys::is_file(kept) && sys::sha256_of_file(kept) == download.sha256) return kept;

  const fs::path partial = kept.native() + ".part";
  Strings failures;
  for (const std::string& url : download.urls) {
    if (offline && !url.starts_with("file:")) continue;
    try {
      progress->say("downloading " + sys::url_for_display(url));
      download_checked(url, download.sha256, partial, *progress);
      fs::rename(partial, kept);
      return kept;
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
  }
  if (failures.empty()) {
    fail(
        "{} is not in the cache, and --offline forbids downloading it; put it in a folder and pass --sources",
        download.file_name);
  }
  fail("cannot get {}:\n{}", download.file_name, join(failures, "\n"));
}

fs::path Supply::obtain(const std::string& entry, const std::string& what,
                        const std::function<void(const fs::path&)>& fill) const {
  if (offline && !cache.has(entry)) throw NotCached(what);
  return cache.ensure(entry, [&](const fs::path& folder) {
    progress->say("getting " + what);
    fill(folder);
  });
}

}  // namespace wheelsmith::store
