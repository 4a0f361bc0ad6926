#include "testing/strays.hpp"

#include "base/glob.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::testing {

Paths stray_libraries(const Loaded& loaded, const Strings& external, const policy::Policy& policy) {
  struct Library {
    fs::path path;
    std::string name;
    Strings needed;
  };
  std::vector<Library> unexplained;
  for (const fs::path& path : loaded.files) {
    if (!sys::is_file(path) || sys::is_inside(path, loaded.environment)) continue;
    const sys::File file = sys::File::open(path);
    if (!elf::is_elf(file)) continue;
    const elf::Summary elf = elf::Summary::read(file);
    unexplained.push_back({.path = path,
                           .name = elf.soname.empty() ? path.filename().string() : elf.soname,
                           .needed = elf.needed});
  }

  // Whatever an accepted library needs is accepted too.
  Strings needed;
  const auto is_accepted = [&](const Library& library) {
    const bool pythons = sys::is_inside(library.path, loaded.standard_library / "lib-dynload");
    return pythons || contains(needed, library.name) || matches_any(external, library.name) ||
           policy.platforms.host_provides(library.name) ||
           policy.vendors.is(policy::Role::Driver, library.name) ||
           policy.vendors.is(policy::Role::LibcPlugin, library.path.native());
  };
  for (auto next = unexplained.begin();
       (next = std::ranges::find_if(unexplained, is_accepted)) != unexplained.end();) {
    append(needed, next->needed);
    unexplained.erase(next);
  }
  return mapped(unexplained, &Library::path);
}

}  // namespace wheelsmith::testing
