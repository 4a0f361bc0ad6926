#include "sys/host.hpp"

#include <gnu/libc-version.h>
#include <malloc.h>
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

/// Returns the folders of this process's cgroup, and of each one above it.
Paths cgroup_folders(const std::string& controller) {
  Paths folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto [controllers, own] = split_once(split_once(line, ":").second, ":");
    // The second version of cgroups has one tree, and the first has one for each controller.
    if (!controllers.empty() && !contains(split(controllers, ','), controller)) continue;
    const fs::path tree = fs::path("/sys/fs/cgroup") / (controllers.empty() ? "" : controller);
    for (fs::path group = own;; group = group.parent_path()) {
      folders.push_back(tree / group.relative_path());
      if (!group.has_relative_path()) break;
    }
  }
  return folders;
}

/// The tightest quota, in whole cores.
unsigned apply_cgroup_quota(unsigned cores) {
  const auto apply = [&](std::istream& quota_file, std::istream& period_file) {
    long quota = 0;
    long period = 0;
    if (quota_file >> quota && period_file >> period && quota > 0 && period > 0)
      cores = std::min(cores, static_cast<unsigned>((quota + period - 1) / period));
  };
  for (const fs::path& folder : cgroup_folders("cpu")) {
    std::ifstream both(folder / "cpu.max");
    apply(both, both);
    std::ifstream quota(folder / "cpu.cfs_quota_us");
    std::ifstream period(folder / "cpu.cfs_period_us");
    apply(quota, period);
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

std::uint64_t usable_memory() {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE));
  std::ifstream figures("/proc/meminfo");
  for (std::string word; figures >> word;) {
    if (std::uint64_t kibibytes = 0; word == "MemAvailable:" && figures >> kibibytes)
      bytes = kibibytes * 1024;
  }
  for (const fs::path& folder : cgroup_folders("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (std::uint64_t limit = 0; std::ifstream(folder / name) >> limit) bytes = std::min(bytes, limit);
    }
  }
  const std::uint64_t mebibytes = parse_number(variable("SLURM_MEM_PER_NODE")).value_or(0);
  return mebibytes == 0 ? bytes : std::min(bytes, mebibytes << 20U);
}

std::string host_glibc() { return gnu_get_libc_version(); }

fs::path own_program() { return fs::read_symlink("/proc/self/exe"); }

Paths own_libraries() {
  Paths libraries;
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    if (line.contains('/') && base_name(line).contains(".so"))
      add_unique(libraries, line.substr(line.find('/')));
  }
  return libraries;
}

unsigned affordable_threads() {
  constexpr rlim_t for_each = 256U << 20U;
  rlimit limit = {.rlim_cur = RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return static_cast<unsigned>(std::clamp<rlim_t>(limit.rlim_cur / for_each, 1, 4096));
}

void allow_many_open_files() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

void give_back_large_blocks() { mallopt(M_MMAP_THRESHOLD, 256 * 1024); }

}  // namespace wheelsmith::sys
