#include "store/cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "base/value.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/host.hpp"

namespace wheelsmith::store {
namespace {

/// This folder has an empty file for each entry that wheelsmith has made.
constexpr std::string_view notes_folder = ".wheelsmith-entries";

const std::string& shipped_entry() {
  static const std::string entry = [] {
    Strings parts;
    for (const ShippedFile& file : shipped_files())
      append(parts, std::array{std::string(file.name), std::string(file.content)});
    return "shipped/" + sys::fingerprint(parts);
  }();
  return entry;
}

bool can_be_written(fs::path folder) {
  while (!sys::is_folder(folder) && folder.has_relative_path()) folder = folder.parent_path();
  return access(folder.c_str(), W_OK) == 0;
}

fs::path default_root() {
  const std::string home = sys::variable("HOME");
  const std::string base = sys::variable("XDG_CACHE_HOME");
  fs::path usual = sys::normal(base.empty() ? home + "/.cache" : base) / "wheelsmith";
  if (can_be_written(usual)) return usual;

  // Builds run what is in the cache, so nobody else may have made the folder.
  const std::string temporary = sys::variable("TMPDIR");
  const fs::path own = fs::path(temporary.empty() ? "/tmp" : temporary) / fmt("wheelsmith-{}", geteuid());
  mkdir(own.c_str(), S_IRWXU);
  struct stat status = {};
  const bool is_ours_alone = lstat(own.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                             status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  // Most commands need no cache, so the failure is left to those that do.
  return is_ours_alone ? own : usual;
}

/// Python rewrites its bytecode, and links may lead to whole toolkits.
Strings files_and_links_in(const fs::path& folder) {
  Strings names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if ((entry.is_symlink() || entry.is_regular_file()) && entry.path().extension() != ".pyc")
      names.push_back(entry.path().lexically_relative(folder));
  }
  return names;
}

std::string state_of(const fs::path& folder, const Strings& names, const Cache& cache) {
  Paths files;
  Strings parts;
  for (const std::string& name : names) {
    const fs::path path = folder / name;
    fs::is_symlink(path) ? parts.push_back(fs::read_symlink(path)) : files.push_back(path);
  }
  parts.push_back(cache.fingerprint_of(files));
  return sys::fingerprint(parts);
}

}  // namespace

Cache Cache::from_environment() {
  fs::path root = sys::variable("WHEELSMITH_CACHE");
  if (root.empty()) root = default_root();
  const std::string limit = sys::variable("WHEELSMITH_CACHE_LIMIT");
  // Compilers see their folder without links. Paths that led through one would differ from cell to cell.
  std::error_code cannot_be_resolved;
  const fs::path real = fs::weakly_canonical(sys::normal(root), cannot_be_resolved);
  return {cannot_be_resolved ? sys::normal(root) : real,
          limit == "0"
              ? 0
              : Value(limit.empty() ? "10GB" : limit).placed({.file = "WHEELSMITH_CACHE_LIMIT"}).byte_size()};
}

sys::FileLock Cache::hold() const {
  if (!can_be_written(root_))
    fail("the cache {} cannot be written; set WHEELSMITH_CACHE to a folder that is yours alone", root_);
  // Its folders go into PATH, CMake's lists and the loader's search paths, where these three are syntax.
  if (const size_t at = root_.native().find_first_of(":;$"); at != std::string::npos)
    fail(
        "the path of the cache, {}, has a '{}', which build tools cannot take; set WHEELSMITH_CACHE to "
        "another folder",
        root_, root_.native()[at]);
  sys::FileLock in_use(root_ / "locks/in-use", sys::FileLock::Kind::Shared);
  ensure(shipped_entry(), [](const fs::path& folder) {
    for (const ShippedFile& file : shipped_files()) sys::write_file(folder / file.name, file.content);
  });
  // Other programs fill these, and one that is there already may be the user's own.
  for (const char* name : {"ccache", "conda-packages"}) {
    if (!fs::exists(root_ / name)) place(name);
  }
  return in_use;
}

sys::FileLock Cache::claim() const {
  try {
    return sys::FileLock(root_ / "locks/in-use", sys::FileLock::Kind::ExclusiveAtOnce);
  } catch (const Error& error) {
    fail("the cache is in use by a build or a test, or cannot be written: {}", error.what());
  }
}

fs::path Cache::place(const std::string& entry) const {
  const fs::path note = root_ / notes_folder / entry;
  if (!sys::is_file(note) && can_be_written(note.parent_path())) sys::File::open_to_append(note);
  return root_ / entry;
}

Strings Cache::own_entries(const std::string& section) const {
  const fs::path notes = root_ / notes_folder;
  return mapped(sys::files_under(notes / section),
                [&](const fs::path& note) { return note.lexically_relative(notes).native(); });
}

void Cache::remove(const std::string& entry) const {
  // The mark goes first, so that a half-removed entry never counts as finished.
  for (const char* suffix : {".done", "", ".lock"}) sys::remove_tree(root_ / (entry + suffix));
  sys::remove_tree(root_ / notes_folder / entry);
}

bool Cache::has(const std::string& entry) const {
  return sys::is_file(root_ / (entry + ".done")) && sys::is_folder(root_ / entry);
}

fs::path Cache::ensure(const std::string& entry, const std::function<void(const fs::path&)>& fill) const {
  // Filled in place, not renamed there: conda prefixes and virtual environments remember their path.
  fs::path folder = place(entry);
  sys::mark_used(root_ / (entry + ".done"));
  if (has(entry)) return folder;
  const sys::FileLock lock(root_ / (entry + ".lock"));
  if (has(entry)) return folder;
  sys::remove_tree(root_ / (entry + ".done"));
  sys::remove_tree(folder);
  try {
    fill(folder);
  } catch (...) {
    sys::remove_tree(folder);
    throw;
  }
  sys::make_folder(folder);
  sys::write_file(root_ / (entry + ".done"), "");
  return folder;
}

fs::path Cache::ensure_intact(const std::string& entry,
                              const std::function<void(const fs::path&)>& fill) const {
  // The mark holds the entry's state, and then the names of its files. Without them, the entry is new.
  const fs::path mark = root_ / (entry + ".done");
  const sys::FileLock lock(root_ / "locks" / sys::fingerprint({entry}));
  if (const std::string recorded = has(entry) ? sys::read_file(mark) : ""; !recorded.empty()) {
    const Strings lines = split(recorded, '\0');
    if (state_of(root_ / entry, {lines.begin() + 1, lines.end()}, *this) == lines.front())
      return ensure(entry, fill);
    sys::remove_tree(mark);
  }
  fs::path folder = ensure(entry, fill);
  Strings lines = files_and_links_in(folder);
  lines.insert(lines.begin(), state_of(folder, lines, *this));
  sys::write_file(mark, join(lines, std::string(1, '\0')));
  return folder;
}

std::string Cache::fingerprint_of(const Paths& files) const {
  if (files.empty()) return "";
  return sys::fingerprint({sys::fingerprint({files.begin(), files.end()}), fingerprint_of_contents(files)});
}

std::string Cache::fingerprint_of_contents(const Paths& files) const {
  const fs::path memo = place("hashes/contents-" + sys::fingerprint({files.begin(), files.end()}));
  const std::string marks = sys::fingerprint(mapped(files, sys::change_mark));
  if (const Strings known = sys::is_file(memo) ? words(sys::read_file(memo)) : Strings();
      known.size() == 2 && known[0] == marks)
    return known[1];
  const bool marks_can_tell = std::ranges::none_of(files, sys::has_just_changed);
  Strings parts;
  for (const fs::path& file : files) {
    const bool can_run = access(file.c_str(), X_OK) == 0;
    const bool can_read = sys::is_file(file) && access(file.c_str(), R_OK) == 0;
    parts.push_back(can_read ? sys::sha256_of_file(file) + (can_run ? "x" : "") : "absent");
  }
  std::string fingerprint = sys::fingerprint(parts);
  if (marks_can_tell) sys::write_file(memo, fmt("{} {}", marks, fingerprint));
  return fingerprint;
}

void Cache::note_report(const fs::path& file) const {
  const std::string path = sys::normal(file);
  sys::write_file(place("written/" + sys::fingerprint({path})), fmt("{} {}", sys::change_mark(file), path));
}

Paths Cache::reports() const {
  Paths files;
  for (const fs::path& note : sys::list_folder(root_ / "written", "[0-9a-f]*")) {
    const std::string text = sys::read_file(note);
    const auto [mark, path] = split_once(text, " ");
    if (sys::change_mark(path) == mark) files.emplace_back(path);
  }
  return files;
}

fs::path Cache::shipped_root() const { return root_ / shipped_entry(); }

std::string Cache::id_of_recipe(const fs::path& file) const {
  const fs::path path = sys::normal(file);
  return sys::fingerprint({sys::is_inside(path, shipped_root()) ? path.filename() : path}).substr(0, 8);
}

std::string Cache::read(const fs::path& file) const {
  const auto built_in =
      sys::is_file(file) ? std::nullopt : find_shipped(file.lexically_relative(shipped_root()).native());
  return built_in ? std::string(*built_in) : sys::read_file(file);
}

}  // namespace wheelsmith::store
