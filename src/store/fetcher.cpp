#include "store/fetcher.hpp"

#include "base/error.hpp"
#include "base/input_diagnostics.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/url.hpp"

namespace wheelsmith::store {
namespace {

/// The download is whole, but it is not the file that was asked for.
class WrongFile : public Error {
 public:
  using Error::Error;
};

/// A download that breaks off stays in `partial`, to be continued; a whole but wrong one does not.
void download_checked(const std::string& url, const std::string& sha256, const fs::path& partial,
                      const Fetcher::Getter& get) {
  sys::File file = sys::File::open_to_append(partial);
  if (sha256.empty()) file.clear();
  const bool resumed = file.size() > 0;
  try {
    get(url, file);
    if (resumed && sys::sha256_of(file) != sha256) {
      file.clear();  // The part that was there may be what is wrong.
      get(url, file);
    }
  } catch (const Error&) {
    if (file.size() == 0) sys::remove_tree(partial);
    throw;
  }
  try {
    require_sha256(partial, sha256, sys::url_for_display(url));
  } catch (const Error& error) {
    sys::remove_tree(partial);
    throw WrongFile(error.what());
  }
}

/// As git and editors may leave a text file, on Windows above all.
std::string how_it_was_saved(const sys::File& file, const std::string& expected) {
  if (file.size() > 16 * mebibyte) return "";
  const std::string text = file.bytes(0, file.size());
  const std::string plain = replace_all(without_bom(text), "\r\n", "\n");
  for (const std::string& other : {plain, replace_all(plain, "\n", "\r\n")}) {
    if (sys::sha256_of(MemorySource(other)) == expected)
      return "the right file but for its line ends or a byte order mark";
  }
  return "";
}

auto from_the_network(const Fetcher& fetcher, const std::string& what,
                      const std::function<void(const fs::path&)>& fill) {
  return [&](const fs::path& folder) {
    if (fetcher.offline) throw NotCached(what);
    fetcher.progress->say("getting " + what);
    fill(folder);
  };
}

}  // namespace

void require_sha256(const fs::path& file, const std::string& expected, std::string_view shown_as) {
  const sys::File content = sys::File::open(file);
  std::string guess = placeholder_in(content);
  if (expected.empty() && !guess.empty()) fail("{} is {}", shown_as, guess);
  const std::string actual = expected.empty() ? "" : sys::sha256_of(content);
  if (actual == expected) return;
  if (guess.empty()) guess = how_it_was_saved(content, expected);
  fail("{} has the wrong checksum ({}{})\n  expected sha256 {}\n  actual   sha256 {}", shown_as,
       human_size(content.size()), guess.empty() ? "" : "; it is " + guess, expected, actual);
}

fs::path Fetcher::fetch(const recipe::Download& download, const Getter& get) const {
  if (fs::path given = sources_folder / download.file_name; !sources_folder.empty() && sys::is_file(given)) {
    require_sha256(given, download.sha256, given.native());
    return given;
  }
  const std::string key = download.sha256.empty() ? sys::fingerprint(download.urls) : download.sha256;
  fs::path kept = cache.place("downloads/" + key);
  const sys::FileLock lock(cache.root() / "locks" / key);
  if (sys::is_file(kept) && sys::sha256_of_file(kept) == download.sha256) return kept;

  const fs::path partial = cache.place(fmt("downloads/{}.part", key));
  Strings failures;
  Strings mismatches;
  Cause cause = Cause::None;
  for (const std::string& url : download.urls) {
    if (offline && !url.starts_with("file:")) continue;
    try {
      progress->say("downloading " + sys::url_for_display(url));
      download_checked(url, download.sha256, partial, get);
      if (download.sha256.empty()) kept = cache.place("downloads/" + sys::sha256_of_file(partial));
      fs::rename(partial, kept);
      return kept;
    } catch (const WrongFile& error) {
      mismatches.emplace_back(error.what());
    } catch (const Error& error) {
      failures.emplace_back(error.what());
      if (cause == Cause::None) cause = error.cause();
    }
  }
  // Beside a file with another hash, the advice on one that is missing would mislead.
  if (!mismatches.empty()) failures = mismatches;
  if (failures.empty()) {
    fail(
        "{} is not in the cache, and --offline forbids downloading it; put it in a folder and pass --sources",
        download.file_name);
  }
  fail_because(cause, "cannot get {}:\n{}", download.file_name, join(failures, "\n"));
}

fs::path Fetcher::obtain(const std::string& entry, const std::string& what,
                         const std::function<void(const fs::path&)>& fill) const {
  return cache.ensure(entry, from_the_network(*this, what, fill));
}

fs::path Fetcher::obtain_intact(const std::string& entry, const std::string& what,
                                const std::function<void(const fs::path&)>& fill) const {
  return cache.ensure_intact(entry, from_the_network(*this, what, fill));
}

}  // namespace wheelsmith::store
