#include "testing/undeclared_libraries.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::testing {

Paths undeclared_libraries(const Loaded& loaded, const Strings& external, const policy::Policy& policy) {
  struct Library {
    fs::path path;
    std::string name;
    Strings needed;
  };
  std::vector<Library> unexplained;
  // That this Python happens to load one of these too says nothing of a user's.
  Strings wanted_by_wheels =
      mapped(loaded.opened, [](const std::string& name) { return std::string(base_name(name)); });
  for (const fs::path& path : loaded.files) {
    if (!sys::is_file(path)) continue;
    const sys::File file = sys::File::open(path);
    if (!elf::is_elf(file)) continue;
    const elf::Summary elf = elf::Summary::read(file);
    if (sys::is_inside(path, loaded.environment)) {
      append(wanted_by_wheels, elf.needed);
      continue;
    }
    unexplained.push_back({.path = path,
                           .name = elf.soname.empty() ? path.filename().string() : elf.soname,
                           .needed = elf.needed});
  }

  // Whatever an accepted library needs is accepted too.
  Strings needed;
  const auto is_pythons = [&](const Library& library) {
    return sys::is_inside(library.path, loaded.standard_library / "lib-dynload");
  };
  const auto is_accepted = [&](const Library& library) {
    return is_pythons(library) || contains(needed, library.name) || matches_any(external, library.name) ||
           policy.platforms.host_provides(library.name) ||
           policy.vendors.is(policy::Role::Driver, library.name) ||
           policy.vendors.is(policy::Role::LibcPlugin, library.path.native());
  };
  for (auto next = unexplained.begin();
       (next = std::ranges::find_if(unexplained, is_accepted)) != unexplained.end();) {
    for (const std::string& name : next->needed) {
      if (!is_pythons(*next) || !contains(wanted_by_wheels, name)) needed.push_back(name);
    }
    unexplained.erase(next);
  }
  return mapped(unexplained, &Library::path);
}

}  // namespace wheelsmith::testing
