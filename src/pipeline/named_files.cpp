#include "pipeline/named_files.hpp"

#include <unistd.h>

#include "base/glob.hpp"
#include "base/text.hpp"
#include "compile/local_tree.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::pipeline {
namespace {

constexpr std::string_view separators = " \t\n\"'`;|&<>(),:=";

}  // namespace

fs::path path_at_start(const std::string& text) {
  constexpr size_t longest_path = 4096;
  std::string candidate;
  fs::path found;
  // A shell joins "/folder"/file into one word.
  for (const char c : text.substr(0, longest_path) + " ") {
    const bool may_end = separators.contains(c) || c == '/';
    if (may_end && (sys::is_file(candidate) || sys::is_folder(candidate))) found = candidate;
    if (c != '"' && c != '\'') candidate += c;
  }
  return found.empty() ? found : sys::normal(found);
}

Value hashes_of_references(const Strings& references, const fs::path& recipe_folder, const Paths& avoid) {
  Value hashes = Value::table({});
  for (const fs::path& path : mapped(references, path_at_start)) {
    const std::string name = path.lexically_relative(recipe_folder);
    if (path.empty() || !hashes[name].is_null()) continue;
    hashes.set(name, sys::is_file(path) ? sys::sha256_of_file(path)
                                        : compile::LocalTree(path, {}, avoid).fingerprints().of_content);
  }
  return hashes;
}

NamedFiles::NamedFiles(const Strings& commands) {
  Paths paths;
  for (const std::string& text : commands) {
    for (size_t at = text.find('/'); at != std::string::npos; at = text.find('/', at + 1)) {
      if (at > 0 && !separators.contains(text[at - 1]) && text[at - 1] != '@') continue;
      const fs::path path = path_at_start(text.substr(at));
      if (sys::is_file(path) && !matches_any({"/proc/*", "/sys/*", "/dev/std*", "/dev/fd/*"}, path.native()))
        add_unique(paths, path);
    }
  }
  std::erase_if(paths, [](const fs::path& path) { return access(path.c_str(), R_OK) != 0; });
  files_ = mapped(paths, [](const fs::path& path) {
    const sys::File file = sys::File::open(path);
    return File{.path = path, .size = file.size(), .sha256 = sys::sha256_of(file)};
  });
}

bool NamedFiles::File::is_unchanged() const {
  return sys::is_file(path) && sys::sha256_of_file(path) == sha256;
}

bool NamedFiles::File::has_only_grown() const {
  constexpr std::uint64_t largest_log = 64 * mebibyte;
  return sys::is_file(path) && fs::file_size(path) > size && size <= largest_log &&
         sys::sha256_of(MemorySource(sys::File::open(path).bytes(0, size))) == sha256;
}

Paths NamedFiles::inputs() const {
  Paths paths;
  for (const File& file : files_) {
    if (!file.has_only_grown()) paths.push_back(file.path);
  }
  return paths;
}

bool NamedFiles::were_edited() const {
  return std::ranges::any_of(files_,
                             [](const File& file) { return !file.has_only_grown() && !file.is_unchanged(); });
}

}  // namespace wheelsmith::pipeline
