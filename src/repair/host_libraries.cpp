#include "repair/host_libraries.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::repair {
namespace {

void read_loader_configuration(const fs::path& file, int depth, Strings& folders) {
  constexpr int deepest_include = 8;
  if (depth > deepest_include || !sys::is_file(file)) return;
  const std::string text = sys::read_file(file);
  for (const std::string_view line : lines(text)) {
    const Strings parts = words(split_once(line, "#").first);
    if (parts.size() == 1 && parts[0].starts_with('/')) add_unique(folders, parts[0]);
    if (parts.size() != 2 || parts[0] != "include") continue;
    const fs::path pattern = file.parent_path() / parts[1];
    for (const fs::path& included : sys::list_folder(pattern.parent_path(), pattern.filename().native())) {
      read_loader_configuration(included, depth + 1, folders);
    }
  }
}

}  // namespace

std::optional<elf::Object> HostLibraries::open(const std::string& path) {
  if (!sys::is_file(path)) return std::nullopt;
  const fs::path real = fs::canonical(path);
  auto [entry, is_new] = by_real_path_.try_emplace(real);
  if (is_new) {
    try {
      if (real.parent_path().filename() == "stubs") fail("it is a stub, made only to link against");
      sys::File file = sys::File::open(real);
      if (!elf::is_elf(file)) fail("it is not an ELF file");
      elf::Summary summary = elf::Summary::read(file);
      if (!summary.is_host_binary() || summary.dynamic.empty()) fail("it is not a shared library");
      entry->second = std::make_unique<Library>(std::move(file), std::move(summary));
    } catch (const Error& error) {
      passed_over_.push_back(fmt("{}: {}", path, error.what()));
    }
  }
  if (!entry->second) return std::nullopt;
  // $ORIGIN is the folder in which the name was found, even if that name is a link to elsewhere.
  return elf::Object{.path = fs::canonical(folder_of(path)) / base_name(path), .elf = &entry->second->elf};
}

const HostLibraries::Library& HostLibraries::library(const elf::Object& object) const {
  return *by_real_path_.at(fs::canonical(object.path));
}

Strings system_library_folders(const policy::Machine& machine) {
  Strings folders;
  read_loader_configuration("/etc/ld.so.conf", 0, folders);
  for (const fs::path& base : Paths{"/", "/usr", "/usr/local"}) {
    for (const std::string& name : Strings{"lib/" + machine.multiarch, "lib64", "lib"})
      add_unique(folders, base / name);
  }
  std::erase_if(folders, [](const std::string& folder) { return !sys::is_folder(folder); });
  return folders;
}

}  // namespace wheelsmith::repair
