#include "pipeline/named_files.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "compile/local_tree.hpp"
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
  for (const std::string& text : commands) {
    for (size_t at = text.find('/'); at != std::string::npos; at = text.find('/', at + 1)) {
      if (at > 0 && !separators.contains(text[at - 1]) && text[at - 1] != '@') continue;
      const fs::path path = path_at_start(text.substr(at));
      if (sys::is_file(path) && !matches_any({"/proc/*", "/sys/*", "/dev/std*", "/dev/fd/*"}, path.native()))
        add_unique(files_, path);
    }
  }
  marks_ = mapped(files_, sys::change_mark);
}

Strings NamedFiles::inputs() const {
  Strings unchanged;
  for (size_t i = 0; i < files_.size(); ++i) {
    if (sys::change_mark(files_[i]) == marks_[i]) unchanged.push_back(files_[i]);
  }
  return unchanged;
}

}  // namespace wheelsmith::pipeline
