#include "testing/oldest_system.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "elf/layout.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::testing {
namespace {

/// A copy of a Python that names the old loader as its own. Started by that loader instead, some builds
/// crash.
fs::path with_loader(const fs::path& python, const fs::path& loader, const CleanRoom& room) {
  // From the room's folder, since the old name's place is short.
  const std::string short_name = "old/loader";
  const fs::path real = fs::canonical(python);
  const fs::path copy = room.folder() / "old/bin" / real.filename();
  sys::reset_folder(room.folder() / "old");
  fs::create_symlink(loader, room.folder() / short_name);
  fs::create_symlink(real.parent_path().parent_path() / "lib", room.folder() / "old/lib");
  sys::copy_whole(real, copy);
  fs::permissions(copy, fs::perms::owner_exec, fs::perm_options::add);
  sys::File file = sys::File::open_to_append(copy);
  const elf::Layout layout = elf::Layout::read(file);
  const elf::Segment* name = layout.segment(PT_INTERP);
  if (!name || name->file_size <= short_name.size()) fail("{} names no loader", python);
  file.write_at(name->offset, short_name + '\0');
  return copy;
}

sys::Command python_on(const toolchain::OldSystem& system, const fs::path& python, const fs::path& preload,
                       const CleanRoom& room) {
  Paths folders = {system.sysroot / "lib64", system.sysroot / "usr/lib64"};
  folders.push_back(room.driver_folder());
  Paths preloaded = system.cxx_runtime;
  if (!preload.empty()) {
    folders.push_back(preload.parent_path());
    preloaded.push_back(preload.filename());
  }
  // Python's own RPATH comes before any folder that the loader is given, so the C++ runtime is loaded ahead.
  sys::Command command =
      room.command(room.emulator() ? Strings{room.emulator()->path, "-L", system.sysroot, python}
                                   : Strings{"env", "LD_PRELOAD=" + sys::join_paths(preloaded),
                                             "LD_LIBRARY_PATH=" + sys::join_paths(folders),
                                             with_loader(python, system.loader, room)});
  append(command.argv, Strings{"-s", "-S", "-X", "faulthandler"});
  return command;
}

sys::Command python_that_starts_on(const toolchain::OldSystem& system, const fs::path& preload,
                                   const CleanRoom& room) {
  const auto starts = [](sys::Command command) {
    append(command.argv, Strings{"-c", "import ctypes, json, zlib"});
    return sys::run(command).ok();
  };
  if (sys::Command own = python_on(system, room.base().path, preload, room); starts(own)) return own;
  const Candidate& wheel = room.wheel();
  sys::Command other = python_on(
      system,
      toolchain::python_for_glibc(wheel.python, wheel.platform.machine, system.glibc, wheel.provisioner),
      preload, room);
  if (!starts(other)) fail("no Python {} starts on it", wheel.python.text());
  return other;
}

/// AMD's wheels, for one, are tagged only "linux". They are taken to be as portable as wheels usually are.
policy::LibcVersion glibc_promised_by(const fs::path& installed, const Candidate& wheel) {
  const pep::WheelName name = pep::WheelName::parse(installed.filename().native());
  const policy::Platforms& platforms = wheel.policy().platforms;
  policy::LibcVersion glibc = oldest_glibc_of(name, platforms);
  if (!glibc.empty() || contains(name.platforms, "any")) return glibc;
  return wheel.policy().usual_platform(wheel.platform.machine).version;
}

/// The old system has only glibc and the C++ runtime. That it lacks the rest is no fault of the wheel's.
bool is_fault_of_the_sysroot(const std::string& error, const CleanRoom& room) {
  const std::string_view last = lines(error).back();
  if (last.contains("(required by ")) {
    const std::string_view needer = split_once(split_once(last, "(required by ").second, ")").first;
    return !sys::is_inside(needer, room.environment());
  }
  if (!last.contains(": cannot open shared object file")) return false;
  const std::string library = words(split_once(last, ": cannot open shared object file").first).back();
  const policy::Policy& policy = room.wheel().policy();
  return policy.platforms.host_provides(library) || policy.vendors.is(policy::Role::Driver, library) ||
         matches_any(room.wheel().request.external, library);
}

}  // namespace

Case on_oldest_system(const CleanRoom& room, const fs::path& preload,
                      const std::function<void(const sys::Command&)>& work) {
  return with_oldest_system(
      room, [&](const toolchain::OldSystem& system) { work(python_that_starts_on(system, preload, room)); });
}

Case with_oldest_system(const CleanRoom& room, const std::function<void(const toolchain::OldSystem&)>& work) {
  const Candidate& wheel = room.wheel();
  // A dependency that needs a newer system puts the older ones out of reach.
  policy::LibcVersion promised;
  for (const fs::path& installed : room.installed())
    promised = std::max(promised, glibc_promised_by(installed, wheel));
  const policy::LibcVersion glibc = oldest_glibc_from(promised, wheel.provisioner);
  if (glibc.empty() || (!wheel.is_foreign() && glibc >= dotted_numbers(sys::host_glibc())))
    return {.outcome = Outcome::Skipped,
            .message = fmt("no sysroot lies between glibc {} and this machine's", dotted(promised))};

  std::string system_name = "glibc " + dotted(glibc);
  try {
    const toolchain::OldSystem system = get_old_system(glibc, wheel.platform.machine, wheel.provisioner);
    system_name += system.gcc.empty() || room.emulator() ? " with a new libstdc++"
                                                         : " with the libstdc++ of gcc " + system.gcc;
    work(system);
  } catch (const Rejected& error) {
    if (!is_fault_of_the_sysroot(error.what(), room)) fail<Rejected>("on {}, {}", system_name, error.what());
    return {
        .outcome = Outcome::NotRun,
        .message = fmt("{} cannot serve the host's part of it: {}", system_name, lines(error.what()).back())};
  } catch (const Error& error) {
    fail_because(
        error.cause(),
        "cannot test on {}: {}\nTo test without it, pass --no-oldest-glibc or set test.oldest_glibc = false",
        system_name, error.what());
  }
  return {.message = glibc == promised
                         ? system_name
                         : fmt("{}, the nearest to {} that is available", system_name, dotted(promised))};
}

}  // namespace wheelsmith::testing
