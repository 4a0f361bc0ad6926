#include "sys/host.hpp"

#include <gnu/libc-version.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::sys {
namespace {

/// The tightest cpu.max from this process's cgroup up to the root, in whole cores.
unsigned apply_cgroup_quota(unsigned cores) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    for (fs::path group = line.substr(3);; group = group.parent_path()) {
      std::ifstream limit("/sys/fs/cgroup" / group.relative_path() / "cpu.max");
      unsigned quota = 0;
      unsigned period = 0;
      if (limit >> quota >> period && period > 0) cores = std::min(cores, (quota + period - 1) / period);
      if (!group.has_relative_path()) break;
    }
  }
  return cores;
}

}  // namespace

Environment host_environment() {
  Environment environment;
  for (char* const* entry = environ; *entry; ++entry) environment.emplace(split_once(*entry, "="));
  return environment;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

Paths split_paths(std::string_view list) {
  Paths paths;
  for (const std::string& entry : split(list, ':')) {
    if (!entry.empty()) paths.emplace_back(entry);
  }
  return paths;
}

std::string join_paths(const Paths& paths) { return join(mapped(paths, &fs::path::native), ":"); }

std::optional<fs::path> find_program(std::string_view name) {
  for (const fs::path& folder : name.contains('/') ? Paths{"."} : split_paths(variable("PATH"))) {
    const fs::path candidate = folder / name;
    if (is_file(candidate) && access(candidate.c_str(), X_OK) == 0) return normal(candidate);
  }
  return std::nullopt;
}

std::string host_machine() {
  utsname names = {};
  uname(&names);
  return names.machine;
}

unsigned usable_cores() {
  cpu_set_t allowed;
  const long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                         : sysconf(_SC_NPROCESSORS_ONLN);
  return std::max(1U, apply_cgroup_quota(static_cast<unsigned>(cores)));
}

std::string host_glibc() { return gnu_get_libc_version(); }

void allow_many_open_files() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace wheelsmith::sys
