#include "testing/programs.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "testing/oldest_system.hpp"
#include "testing/undeclared_libraries.hpp"

namespace wheelsmith::testing {
namespace {

/// Returns the files that were loaded. Without a `system`, it asks this machine's loader.
Paths link(const wheel::Member& program, const toolchain::OldSystem* system, const CleanRoom& room) {
  // A static program has nothing to link, and would simply run.
  if (program.elf->interpreter.empty()) return {};
  const std::string name(base_name(program.name));
  const fs::path file = (room.emulator() ? room.site_packages() : room.environment()) / "bin" / name;
  Strings argv = {room.emulator() ? room.emulator()->path.native() : "env"};
  for (const char* variable : {"LD_TRACE_LOADED_OBJECTS=1", "LD_BIND_NOW=1", "LD_WARN=1"})
    append(argv, room.emulator() ? Strings{"-E", variable} : Strings{variable});
  if (system) {
    Paths folders = {system->sysroot / "lib64", system->sysroot / "usr/lib64"};
    append(folders, mapped(system->cxx_runtime, &fs::path::parent_path));
    folders.push_back(room.driver_folder());
    append(argv, Strings{system->loader, "--inhibit-cache", "--library-path", sys::join_paths(folders)});
  }
  argv.push_back(file);
  const sys::Outcome trace = sys::run(room.command(argv));
  Paths loaded = {file};
  for (const std::string_view line : lines(trace.output)) {
    const auto [library, found] = split_once(trim(line), " => ");
    if (found == "not found")
      fail<Rejected>("{} cannot start:\n{}: cannot open shared object file", name, library);
    if (found.starts_with('/')) loaded.emplace_back(found.substr(0, found.rfind(" (")));
  }
  for (const std::string_view line : lines(trace.output)) {
    if (line.contains("undefined symbol") || line.contains("not found") || !trace.ok())
      fail<Rejected>("{} cannot start:\n{}", name, line);
  }
  if (!trace.ok()) fail<Rejected>("{} cannot start ({})", name, trace.status_text());
  return loaded;
}

}  // namespace

std::vector<const wheel::Member*> programs_in(const wheel::Facts& facts) {
  std::vector<const wheel::Member*> programs;
  for (const wheel::Member& member : facts.members) {
    if (matches("*.data/scripts/*", member.name) && member.is_host_binary()) programs.push_back(&member);
  }
  return programs;
}

Case check_programs(const CleanRoom& room) {
  if (room.emulator()) return check_programs_on_oldest_system(room);
  Strings names;
  for (const wheel::Member* program : programs_in(room.wheel().facts)) {
    names.emplace_back(base_name(program->name));
    const Paths undeclared =
        undeclared_libraries({.files = link(*program, nullptr, room), .environment = room.environment()},
                             room.wheel().request.external, room.wheel().policy());
    if (!undeclared.empty())
      fail<Rejected>("{} starts only because of libraries that users will not have:\n  {}", names.back(),
                     join(mapped(undeclared, &fs::path::native), "\n  "));
  }
  return {.message = "there is no module, and the loader links " + join(names, ", ")};
}

Case check_programs_on_oldest_system(const CleanRoom& room) {
  return with_oldest_system(room, [&](const toolchain::OldSystem& system) {
    for (const wheel::Member* program : programs_in(room.wheel().facts)) link(*program, &system, room);
  });
}

}  // namespace wheelsmith::testing
