#include "compile/header_lookups.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <map>
#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

// The text is a list of entries, each a letter, a name and a zero byte. The letters are those of the trace,
// and D gives the folder of the names after it. The last entry, H, is one hash of all the files that were
// read.
namespace wheelsmith::compile {
namespace {

constexpr char opened = 'R';
constexpr char examined = 'S';
constexpr char absent = 'M';

template <class Visit>
void for_each_entry(std::string_view text, Visit visit) {
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find('\0', at), text.size());
    if (end > at && !visit(text[at], text.substr(at + 1, end - at - 1))) return;
    at = end + 1;
  }
}

bool is_there(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

/// A precompiled header differs in every cell, and the preprocessor opens it only to find the header's text.
/// `entries` are those of one folder.
void pass_over_precompiled_headers(std::set<std::string>& entries) {
  Strings precompiled;
  for (const std::string& entry : entries) {
    if (entry.front() == opened && (entry.ends_with(".pch") || entry.ends_with(".gch")) &&
        entries.contains(entry.substr(0, entry.rfind('.'))))
      precompiled.push_back(entry);
  }
  for (const std::string& entry : precompiled) {
    entries.erase(entry);
    entries.insert(examined + entry.substr(1));
  }
}

/// Hashes files, and keeps their real paths for the record.
class ReadFiles {
 public:
  /// Returns false if there is no such file or folder.
  bool add(const std::string& path) {
    const sys::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status = {};
    if (fstat(file.number(), &status) != 0) return false;
    if (!S_ISREG(status.st_mode)) {
      hasher_.add("no file");
      return true;
    }
    last_change =
        std::max<std::int64_t>(last_change, (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec);
    content_.resize(static_cast<size_t>(status.st_size));
    if (read(file.number(), content_.data(), content_.size()) != status.st_size) return false;
    hasher_.add(encode_number(content_.size(), 8));
    hasher_.add(content_);
    const std::string link = "/proc/self/fd/" + std::to_string(file.number());
    const ssize_t length = readlink(link.c_str(), real_.data(), real_.size());
    if (length > 0) trace.append(1, opened).append(real_.data(), static_cast<size_t>(length)).push_back('\0');
    return length > 0;
  }
  std::string hash() { return hex(hasher_.finish()); }

  std::string trace;
  std::int64_t last_change = 0;

 private:
  sys::Hasher hasher_;
  std::string content_;
  std::array<char, PATH_MAX> real_ = {};
};

}  // namespace

RelativePaths::RelativePaths(const fs::path& cache_root, const fs::path& real_folder)
    : root_(cache_root.native() + "/"),
      real_root_(fs::weakly_canonical(cache_root).native() + "/"),
      folder_(real_folder.native() + "/") {}

std::string RelativePaths::operator()(std::string_view text) const {
  const std::string& root = text.contains(real_root_) ? real_root_ : root_;
  const size_t at = text.find(root);
  if (at == std::string_view::npos || at != text.find('/') || !folder_.starts_with(real_root_))
    return std::string(text);
  // No ".." in the path itself is resolved, since it may follow a link.
  std::string_view path = text.substr(at + root.size());
  std::string_view from = std::string_view(folder_).substr(real_root_.size());
  while (!from.empty() && split_once(from, "/").first == split_once(path, "/").first) {
    from = split_once(from, "/").second;
    path = split_once(path, "/").second;
  }
  std::string result(text.substr(0, at));
  if (from.empty()) result += "./";
  for (auto steps = std::ranges::count(from, '/'); steps > 0; --steps) result += "../";
  return result.append(path);
}

std::optional<HeaderLookups> HeaderLookups::from_trace(std::string_view trace, const fs::path& source,
                                                       const RelativePaths& relative, std::int64_t start) {
  // Most misses are in a folder that is itself missing, and one look at that folder then stands for them all.
  std::unordered_map<std::string, bool> folders;
  const auto is_missing_folder = [&](std::string_view folder) {
    const auto [known, is_new] = folders.try_emplace(std::string(folder), false);
    if (is_new) known->second = !folder.empty() && !is_there(known->first);
    return known->second;
  };
  std::map<std::string, std::set<std::string>> by_folder;
  bool has_the_source = false;
  for_each_entry(trace, [&](char kind, std::string_view asked) {
    // GPU compilers pass text between their own programs through the folder of preprocess_for_key.sh.
    if (asked.starts_with("/proc/") || asked.starts_with("/sys/") || asked.starts_with("/dev/") ||
        asked.contains("/wheelsmith-preprocessor."))
      return true;
    std::string path = relative(asked);
    std::error_code ignored;
    has_the_source = has_the_source || (kind == opened && fs::equivalent(path, source, ignored));
    // The record wants each miss outside the cache by its own name.
    while (kind == absent && !path.starts_with('/') && is_missing_folder(folder_of(path)))
      path.resize(folder_of(path).size());
    // The files of the current folder stay together, however they were spelt.
    if (!path.empty() && !path.contains('/')) path.insert(0, "./");
    const size_t name = path.rfind('/') + 1;
    by_folder[path.substr(0, name)].insert(kind + path.substr(name));
    return true;
  });
  if (!has_the_source) return std::nullopt;
  for (auto& [folder, entries] : by_folder) pass_over_precompiled_headers(entries);

  std::string text;
  ReadFiles files;
  for (const auto& [folder, entries] : by_folder) {
    text.append("D").append(folder).push_back('\0');
    for (const std::string& entry : entries) {
      if (entry.front() == opened && !files.add(folder + entry.substr(1))) return std::nullopt;
      text.append(entry).push_back('\0');
    }
  }
  if (files.last_change >= start) return std::nullopt;
  return HeaderLookups(text + "H" + files.hash());
}

std::optional<std::string> HeaderLookups::repeat() const {
  ReadFiles files;
  std::string_view folder;
  std::string path;
  bool is_the_same = false;
  for_each_entry(text_, [&](char kind, std::string_view name) {
    if (kind == 'D') folder = name;
    if (kind == 'H') is_the_same = name == files.hash();
    if (kind == 'D' || kind == 'H') return kind == 'D';
    path.assign(folder).append(name);
    if (kind != examined && path.starts_with('/')) files.trace.append(1, kind).append(path).push_back('\0');
    return kind == opened ? files.add(path) : is_there(path) == (kind == examined);
  });
  return is_the_same ? std::optional(std::move(files.trace)) : std::nullopt;
}

}  // namespace wheelsmith::compile
