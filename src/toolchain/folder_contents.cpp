#include "toolchain/folder_contents.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::toolchain {

void FolderContents::link_entries(const fs::path& folder, const fs::path& into) {
  for (const fs::path& entry : sys::list_folder(folder)) links[into / entry.filename()] = entry;
}

void FolderContents::open_up(const fs::path& path) {
  fs::path reached;
  for (const fs::path& step : path) {
    reached /= step;
    if (auto link = links.extract(reached); link && reached != path) link_entries(link.mapped(), reached);
  }
}

std::string FolderContents::fingerprint(Strings more, const fs::path& cache_root) const {
  for (const auto& [name, text] : scripts) append(more, Strings{name, text});
  for (const auto& [name, text] : files) append(more, Strings{name, text});
  for (const auto& [name, target] : links) append(more, Strings{name, target});
  return sys::fingerprint(
      mapped(more, [&](const std::string& text) { return replace_all(text, cache_root.native(), ""); }));
}

void FolderContents::write(const fs::path& folder) const {
  const auto write_one = [&](const std::string& name, const std::string& text) {
    sys::write_file(folder / name, text);
    if (!text.starts_with("#!")) return;
    fs::permissions(folder / name, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
  };
  for (const auto& [name, text] : files) write_one(name, text);
  for (const auto& [name, text] : scripts)
    write_one(name, fmt("#!/bin/sh\nhere={}\n{}", shell_quote(folder.native()), text));
  for (const auto& [name, target] : links) {
    sys::make_folder((folder / name).parent_path());
    fs::create_symlink(target, folder / name);
  }
}

std::string shell_line(const Strings& argv) { return join(mapped(argv, shell_quote), " "); }

}  // namespace wheelsmith::toolchain
