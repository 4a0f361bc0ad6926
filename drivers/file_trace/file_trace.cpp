// A library that is preloaded into a compiler and all that it starts, and notes which files they open. No
// compiler reports all of them by itself: dependency files lack what the assembler, the linker and options
// files bring in.
//
// Each entry in the file $WHEELSMITH_TRACE is a letter, a path and a zero byte. R is a file that was read, W
// one that was written, and M one that was looked for and is missing.
//
// A preprocessor also writes to $WHEELSMITH_LOOKUPS, if that is set. There, each path is as it was given, no
// miss is left out, and S is a file or folder that was found but not opened.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define EXPORTED_AS(name) asm(name) __attribute__((visibility("default")))

namespace file_trace {
namespace {

/// This calls the kernel, since dlsym allocates, and an allocator may open files while it starts.
int open_untraced(int folder, const char* path, int flags, mode_t mode = 0) {
  return static_cast<int>(syscall(SYS_openat, folder, path, flags, mode));
}

bool write_entry(int descriptor, char kind, const char* path) {
  const size_t size = strlen(path) + 1;
  const std::array<iovec, 2> entry = {{{&kind, 1}, {const_cast<char*>(path), size}}};
  return writev(descriptor, entry.data(), entry.size()) == static_cast<ssize_t>(size + 1);
}

bool is_gcc() { return strncmp(program_invocation_short_name, "cc1", 3) == 0; }

/// There are tens of thousands of these, so the file stays open. Preprocessors close only their own files.
void note_lookup(char kind, const char* path, bool was_found) {
  constexpr int not_opened_yet = -2;
  static int descriptor = not_opened_yet;
  const int reason = errno;
  if (descriptor == not_opened_yet) {
    const char* file = getenv("WHEELSMITH_LOOKUPS");
    const bool is_wanted =
        file && *file != '\0' && (is_gcc() || strstr(program_invocation_short_name, "clang"));
    descriptor = is_wanted ? open_untraced(AT_FDCWD, file, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  }
  // A list with a gap must not be used, and one without its file is not.
  if (descriptor >= 0 && path && *path != '\0' && (was_found || reason == ENOENT || reason == ENOTDIR) &&
      !write_entry(descriptor, was_found ? kind : 'M', path))
    unlink(getenv("WHEELSMITH_LOOKUPS"));
  errno = reason;
}

void note(char kind, const char* path) {
  const char* trace = getenv("WHEELSMITH_TRACE");
  // What ccache reads is either its own, or known from the preprocessor.
  if (!trace || (kind != 'W' && strcmp(program_invocation_short_name, "ccache") == 0)) return;
  // A program may close any descriptor, so none is kept.
  const int descriptor = open_untraced(AT_FDCWD, trace, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor < 0) return;
  write_entry(descriptor, kind, path);
  close(descriptor);
}

/// The search for headers fails tens of thousands of times in the cache, where no file appears unnoticed.
bool is_outside_the_cache(const char* path) {
  const char* cache = getenv("WHEELSMITH_TRACE_CACHE");
  return path && path[0] == '/' && (!cache || strncmp(path, cache, strlen(cache)) != 0);
}

void note_failure(const char* path) {
  const int reason = errno;
  if (reason == ENOENT && is_outside_the_cache(path)) note('M', path);
  errno = reason;
}

/// Notes the real path, and also the given one, since a link on the way may come to lead elsewhere.
int note_result(const char* path, int descriptor, bool creates) {
  if (!creates) note_lookup('R', path, descriptor >= 0);
  if (descriptor < 0) {
    note_failure(creates ? nullptr : path);
    return descriptor;
  }
  const int old_errno = errno;
  std::array<char, 32> link = {};
  std::array<char, PATH_MAX> real = {};
  snprintf(link.data(), link.size(), "/proc/self/fd/%d", descriptor);
  const char kind = creates ? 'W' : 'R';
  if (readlink(link.data(), real.data(), real.size() - 1) > 0 && real[0] == '/') note(kind, real.data());
  if (is_outside_the_cache(path) && strcmp(path, real.data()) != 0) note(kind, path);
  errno = old_errno;
  return descriptor;
}

int open_traced(int folder, const char* path, int flags, mode_t mode) {
  return note_result(path, open_untraced(folder, path, flags, mode), (flags & (O_CREAT | O_TRUNC)) != 0);
}

FILE* fopen_traced(const char* name, const char* path, const char* mode) {
  FILE* file = reinterpret_cast<FILE* (*)(const char*, const char*)>(dlsym(RTLD_NEXT, name))(path, mode);
  note_result(path, file ? fileno(file) : -1, mode[0] != 'r');
  return file;
}

/// Compilers drop a folder of headers that is not there, and never look into it.
int stat_traced(const char* path, void* status) {
  const auto result = static_cast<int>(syscall(SYS_newfstatat, AT_FDCWD, path, status, 0));
  note_lookup('S', path, result == 0);
  return result;
}

/// gcc may open a system header by its real path, and the link that led there may come to lead elsewhere.
char* realpath_traced(const char* path, char* buffer) {
  char* real = canonicalize_file_name(path);
  if (real && is_gcc()) note_lookup('R', path, true);
  if (!real || !buffer) return real;
  snprintf(buffer, PATH_MAX, "%s", real);
  free(real);  // NOLINT(cppcoreguidelines-no-malloc): it is libc's.
  return buffer;
}

}  // namespace

// Each function takes libc's name through an assembler label, so that it does not clash with the declarations
// in system headers.
// NOLINTBEGIN(misc-use-internal-linkage): only the loader refers to them.
int traced_open(const char* path, int flags, mode_t mode) EXPORTED_AS("open");
int traced_open64(const char* path, int flags, mode_t mode) EXPORTED_AS("open64");
int traced_fortified_open(const char* path, int flags) EXPORTED_AS("__open_2");
int traced_fortified_open64(const char* path, int flags) EXPORTED_AS("__open64_2");
int traced_openat(int folder, const char* path, int flags, mode_t mode) EXPORTED_AS("openat");
int traced_openat64(int folder, const char* path, int flags, mode_t mode) EXPORTED_AS("openat64");
FILE* traced_fopen(const char* path, const char* mode) EXPORTED_AS("fopen");
FILE* traced_fopen64(const char* path, const char* mode) EXPORTED_AS("fopen64");
int traced_access(const char* path, int mode) EXPORTED_AS("access");
int traced_rename(const char* from, const char* to) EXPORTED_AS("rename");
int traced_stat(const char* path, void* status) EXPORTED_AS("stat");
int traced_stat64(const char* path, void* status) EXPORTED_AS("stat64");
int traced_old_stat(int version, const char* path, void* status) EXPORTED_AS("__xstat");
int traced_old_stat64(int version, const char* path, void* status) EXPORTED_AS("__xstat64");
char* traced_realpath(const char* path, char* buffer) EXPORTED_AS("realpath");
char* traced_fortified_realpath(const char* path, char* buffer, size_t size) EXPORTED_AS("__realpath_chk");

int traced_stat(const char* path, void* status) { return stat_traced(path, status); }
int traced_stat64(const char* path, void* status) { return stat_traced(path, status); }
int traced_old_stat(int /*version*/, const char* path, void* status) { return stat_traced(path, status); }
int traced_old_stat64(int /*version*/, const char* path, void* status) { return stat_traced(path, status); }
char* traced_realpath(const char* path, char* buffer) { return realpath_traced(path, buffer); }
char* traced_fortified_realpath(const char* path, char* buffer, size_t /*size*/) {
  return realpath_traced(path, buffer);
}

int traced_open(const char* path, int flags, mode_t mode) { return open_traced(AT_FDCWD, path, flags, mode); }
int traced_open64(const char* path, int flags, mode_t mode) {
  return open_traced(AT_FDCWD, path, flags, mode);
}
int traced_fortified_open(const char* path, int flags) { return open_traced(AT_FDCWD, path, flags, 0); }
int traced_fortified_open64(const char* path, int flags) { return open_traced(AT_FDCWD, path, flags, 0); }
int traced_openat(int folder, const char* path, int flags, mode_t mode) {
  return open_traced(folder, path, flags, mode);
}
int traced_openat64(int folder, const char* path, int flags, mode_t mode) {
  return open_traced(folder, path, flags, mode);
}
FILE* traced_fopen(const char* path, const char* mode) { return fopen_traced("fopen", path, mode); }
FILE* traced_fopen64(const char* path, const char* mode) { return fopen_traced("fopen64", path, mode); }

int traced_access(const char* path, int mode) {
  const int result = faccessat(AT_FDCWD, path, mode, 0);
  note_lookup('S', path, result == 0);
  if (result != 0) note_failure(path);
  return result;
}

int traced_rename(const char* from, const char* to) {
  if (renameat(AT_FDCWD, from, AT_FDCWD, to) != 0) return -1;
  const int descriptor = note_result(to, open_untraced(AT_FDCWD, to, O_PATH | O_CLOEXEC), true);
  if (descriptor >= 0) close(descriptor);
  return 0;
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace file_trace
