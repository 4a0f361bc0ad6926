// Most of what a library needs from a new glibc is old. The symbols only got a new version when libpthread,
// libdl and librt were merged into libc, or when a function of libm was rewritten. Without that version they
// bind by name, on old and new systems alike, and stand_in_support.c supplies the few that really are new.
// No version check can then catch a missing symbol, so the old loader itself is asked.

#include "toolchain/glibc_backport.hpp"

#include "base/shipped.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "elf/editor.hpp"
#include "sys/folder.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/old_system.hpp"

namespace wheelsmith::toolchain {
namespace {

/// A function of the support library whose name starts with this takes the place of the one without it.
constexpr std::string_view replacement_prefix = "wheelsmith_";

void rewrite(const fs::path& library, elf::Edits edits, const policy::LibcVersion& glibc) {
  const sys::File original = sys::File::open(library);
  const elf::Summary summary = elf::Summary::read(original);
  for (const elf::VersionNeed& need : summary.version_needs) {
    // The file goes on needing the version that it is checked on, so that a wheel's tag promises no older
    // one.
    if (need.version.starts_with("GLIBC_") && dotted_numbers(split_once(need.version, "_").second) > glibc)
      edits.lowered_versions[need.version] = "GLIBC_" + dotted(glibc);
    const auto still_needs_it = [&](const elf::Symbol& symbol) {
      return symbol.version_index == need.index && !edits.renamed_imports.contains(std::string(symbol.name));
    };
    if (need.version.starts_with("GCC_1") && std::ranges::none_of(summary.symbols, still_needs_it))
      edits.lowered_versions[need.version] = "GCC_3.0";
  }
  sys::File edited = sys::File::scratch(library.parent_path());
  elf::EditedFile(original, summary, edits).stream([&](std::string_view block) { edited.append(block); });
  edited.publish(library);
}

void compile_support_library(const Backport& job, const Provisioner& provisioner) {
  const policy::LinuxTag platform = {
      .libc = policy::LinuxTag::Libc::Gnu, .version = job.glibc, .machine = sys::host_machine()};
  const fs::path source = fs::path(job.support_library).replace_extension(".c");
  sys::write_file(source, shipped("src/toolchain/stand_in_support.c"));
  const std::string name = job.support_library.filename();
  sys::run_to("compile " + name,
              {.argv = {find_compiler({.platform = platform}, provisioner).c_compiler, "-O2", "-shared",
                        "-fPIC", "-s", "-static-libgcc", source.filename(), "-o", name, "-Wl,-soname," + name,
                        "-Wl,-z,defs", "-Wl,--no-as-needed", "-lpthread", "-ldl", "-lrt", "-lm"},
               .folder = source.parent_path()});
  sys::remove_tree(source);
  // The compiler may have added a search path.
  rewrite(job.support_library, {.rpath = Strings()}, job.glibc);
}

/// Empty if the library loads.
std::string obstacle_to_loading(const fs::path& library, const OldSystem& system) {
  const sys::Outcome trace =
      probe({"env", "-i", "LD_TRACE_LOADED_OBJECTS=1", "LD_BIND_NOW=1", "LD_WARN=1", system.loader,
             "--inhibit-cache", "--library-path",
             sys::join_paths({system.sysroot / "lib64", system.sysroot / "usr/lib64"}), library});
  Strings faults;
  for (const std::string_view line : lines(trace.output)) {
    if (line.contains("undefined symbol") || line.contains("not found") || !trace.ok())
      add_unique(faults, std::string(split_once(trim(line), "\t").first));
  }
  if (faults.empty() && trace.ok()) return "";
  return fmt("{} does not load on glibc {}: {}", library.filename(), dotted(system.glibc), abridged(faults));
}

}  // namespace

void backport(const Backport& job, const Provisioner& provisioner) {
  compile_support_library(job, provisioner);
  // Even a library that lowers nothing gets the support library, because the release gate knows the stand-in
  // by it.
  elf::Edits edits = {.added = {job.support_library.filename()}, .rpath = job.rpath};
  const elf::Summary support = elf::Summary::read(sys::File::open(job.support_library));
  for (const elf::Symbol& symbol : support.symbols) {
    if (symbol.name.starts_with(replacement_prefix))
      edits.renamed_imports.emplace(symbol.name.substr(replacement_prefix.size()), symbol.name);
  }
  for (const fs::path& library : job.libraries) rewrite(library, edits, job.glibc);
  const OldSystem system = get_old_system(job.glibc, sys::host_machine(), provisioner);
  Strings obstacles =
      mapped(job.libraries, [&](const fs::path& library) { return obstacle_to_loading(library, system); });
  std::erase(obstacles, "");
  if (!obstacles.empty()) fail("{}", join(obstacles, "\n"));
}

}  // namespace wheelsmith::toolchain
