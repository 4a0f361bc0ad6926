#include "recipe/project_files.hpp"

#include "sys/folder.hpp"

namespace wheelsmith::recipe {

Paths project_files(const fs::path& folder) {
  Paths files;
  if (!sys::is_folder(folder)) return files;
  for (auto entry = fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied);
       entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.') || sys::is_file(path / "pyvenv.cfg") ||
        sys::is_folder(path / "conda-meta"))
      entry.disable_recursion_pending();
    if (sys::is_file(path)) files.push_back(path);
  }
  return files;
}

}  // namespace wheelsmith::recipe
