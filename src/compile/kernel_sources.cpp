#include "compile/kernel_sources.hpp"

#include <set>

#include "base/text.hpp"
#include "sys/file.hpp"
#include "wheel/zip_directory.hpp"

namespace wheelsmith::compile {

Strings kernel_files_named_in(std::string_view python) {
  Strings names;
  for (const std::string_view ending : {".cu\"", ".cu'", ".hip\"", ".hip'", ".cl\"", ".cl'"}) {
    for (size_t at = python.find(ending); at != std::string_view::npos; at = python.find(ending, at + 1)) {
      const size_t opening = python.find_last_of("\"' \t\n", at);
      if (opening == std::string_view::npos || python[opening] != ending.back()) continue;
      const size_t line = python.rfind('\n', opening) + 1;
      if (!python.substr(line, opening - line).contains('#'))
        add_unique(names,
                   std::string(base_name(python.substr(opening + 1, at + ending.size() - opening - 2))));
    }
  }
  return names;
}

Strings kernel_sources_left_out(const fs::path& wheel, const fs::path& tree, const CompilerCalls& calls) {
  constexpr std::uint64_t largest_module = 16 * mebibyte;
  const sys::File archive = sys::File::open(wheel);
  const std::vector<wheel::ZipEntry> entries = wheel::ZipDirectory::read(archive).entries;
  std::set<std::string> names;
  for (const wheel::ZipEntry& entry : entries) {
    if (!entry.name.ends_with(".py") || entry.size > largest_module) continue;
    for (std::string& name : kernel_files_named_in(wheel::open_entry(archive, entry)->bytes(0, entry.size)))
      names.insert(std::move(name));
  }
  for (const wheel::ZipEntry& entry : entries) names.erase(std::string(base_name(entry.name)));
  for (const CompilerCall& call : calls) {
    for (const std::string& source : call.sources) names.erase(std::string(base_name(source)));
  }

  // A name that no file in the tree has is that of a file which the package writes itself.
  Strings left_out;
  if (names.empty()) return left_out;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(tree, fs::directory_options::skip_permission_denied)) {
    if (names.erase(entry.path().filename()) > 0) left_out.push_back(entry.path().lexically_relative(tree));
  }
  std::ranges::sort(left_out);
  return left_out;
}

}  // namespace wheelsmith::compile
