#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sys/path.hpp"

// What this process can learn of the machine it runs on.
namespace wheelsmith::sys {

using Environment = std::map<std::string, std::string>;

Environment host_environment();
/// Empty if the variable is not set.
std::string variable(const char* name);
/// The folders in a colon-separated list, without its empty entries.
Paths split_paths(std::string_view list);
std::string join_paths(const Paths& paths);

/// Looks on PATH, unless the name has a slash.
std::optional<fs::path> find_program(std::string_view name);
/// "x86_64", "aarch64".
std::string host_machine();
/// The cores that affinity and the cgroup's quota let this process use.
unsigned usable_cores();
/// The bytes that are free for new work, within the cgroup's limit and that of a Slurm job.
std::uint64_t usable_memory();
/// The threads that a limit on the address space leaves room for: each reserves a stack and a heap.
unsigned affordable_threads();
/// "2.36".
std::string host_glibc();

fs::path own_program();
/// The shared libraries that it has loaded.
Paths own_libraries();

/// Lifts the customary limit of 1024 open files, as far as is allowed and sensible.
void allow_many_open_files();

/// Makes malloc give each large block back when it is freed. By default it would learn to keep them, and the
/// tables of one large library would still take memory while the next is read.
void give_back_large_blocks();

}  // namespace wheelsmith::sys
