// What Debian's ROCm takes from Debian's glibc and LLVM, and glibc 2.28 or conda-forge's LLVM lacks.
// This library is searched last, so wherever a real function of the same name exists, that one is used. It is
// for x86_64.

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Old headers declare some of these names in other ways, so each is given through an assembler label.
#define DEFINE(result, name, parameters)           \
  result support_##name parameters __asm__(#name); \
  result support_##name parameters

// False is always safe: the caller then uses atomic operations.
char single_threaded __asm__("__libc_single_threaded") = 0;

// The C23 forms differ only in that they also read a "0b" prefix.
#define INTEGER_PARSER(result, name) \
  DEFINE(result, __isoc23_##name, (const char* text, char** end, int base)) { return name(text, end, base); }
INTEGER_PARSER(long, strtol)
INTEGER_PARSER(long long, strtoll)
INTEGER_PARSER(unsigned long, strtoul)
INTEGER_PARSER(unsigned long long, strtoull)

#define SCANNER(name, source_type)                                              \
  DEFINE(int, __isoc23_##name, (source_type source, const char* format, ...)) { \
    va_list values;                                                             \
    va_start(values, format);                                                   \
    const int count = v##name(source, format, values);                          \
    va_end(values);                                                             \
    return count;                                                               \
  }
SCANNER(sscanf, const char*)
SCANNER(fscanf, FILE*)

// Before glibc 2.33 each program got hidden copies of these, and no linker lets a library refer to a hidden
// symbol. So the libraries are made to call them by other names.
static int status_at(int folder, const char* path, void* status, int flags) {
  return (int)syscall(SYS_newfstatat, folder, path, status, flags);
}
#define STAT_FAMILY(suffix)                                                                          \
  DEFINE(int, wheelsmith_stat##suffix, (const char* path, void* status)) {                           \
    return status_at(AT_FDCWD, path, status, 0);                                                     \
  }                                                                                                  \
  DEFINE(int, wheelsmith_lstat##suffix, (const char* path, void* status)) {                          \
    return status_at(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);                                   \
  }                                                                                                  \
  DEFINE(int, wheelsmith_fstat##suffix, (int file, void* status)) {                                  \
    return (int)syscall(SYS_fstat, file, status);                                                    \
  }                                                                                                  \
  DEFINE(int, wheelsmith_fstatat##suffix, (int folder, const char* path, void* status, int flags)) { \
    return status_at(folder, path, status, flags);                                                   \
  }
STAT_FAMILY()
STAT_FAMILY(64)

DEFINE(pid_t, gettid, (void)) { return (pid_t)syscall(SYS_gettid); }

// An old glibc can wait only for a time of day, so a deadline on another clock is converted.
static struct timespec as_time_of_day(clockid_t clock, const struct timespec* deadline) {
  const long second = 1000000000;
  struct timespec now;
  struct timespec result;
  clock_gettime(clock, &now);
  clock_gettime(CLOCK_REALTIME, &result);
  const long nanoseconds = result.tv_nsec + deadline->tv_nsec - now.tv_nsec + second;
  result.tv_sec += deadline->tv_sec - now.tv_sec + (nanoseconds / second) - 1;
  result.tv_nsec = nanoseconds % second;
  return result;
}
#define TIMED_LOCK(kind)                                                                \
  DEFINE(int, pthread_rwlock_clock##kind,                                               \
         (pthread_rwlock_t * lock, clockid_t clock, const struct timespec* deadline)) { \
    const struct timespec converted = as_time_of_day(clock, deadline);                  \
    return pthread_rwlock_timed##kind(lock, &converted);                                \
  }
TIMED_LOCK(rdlock)
TIMED_LOCK(wrlock)

// _FORTIFY_SOURCE passes the size of the caller's buffer, and expects an abort if that is too small.
DEFINE(const char*, __inet_ntop_chk,
       (int family, const void* address, char* text, socklen_t size, size_t buffer_size)) {
  if (size > buffer_size) abort();
  return inet_ntop(family, address, text, size);
}

DEFINE(int, __inet_pton_chk, (int family, const char* text, void* address, size_t buffer_size)) {
  if (buffer_size < (family == AF_INET6 ? sizeof(struct in6_addr) : sizeof(struct in_addr))) abort();
  return inet_pton(family, text, address);
}

// libgcc_s has the conversions of 16-bit floats only since gcc 12 and 13. A wheel must not bundle a second
// unwinder, so each cast here links libgcc's static copy.
#if __GNUC__ >= 13
#define CONVERSION(name, from, to) \
  DEFINE(to, wheelsmith___##name, (from value)) { return (to)value; }
CONVERSION(truncsfhf2, float, _Float16)
CONVERSION(truncdfhf2, double, _Float16)
CONVERSION(extendhfsf2, _Float16, float)
CONVERSION(extendhfdf2, _Float16, double)
CONVERSION(truncsfbf2, float, __bf16)
CONVERSION(truncdfbf2, double, __bf16)
CONVERSION(extendbfsf2, __bf16, float)
#endif

// comgr registers every back end of the LLVM that it was built with, and then uses only AMD's.
#define ABSENT_BACK_END(name)                               \
  DEFINE(void, LLVMInitialize##name##Target, (void)) {}     \
  DEFINE(void, LLVMInitialize##name##TargetInfo, (void)) {} \
  DEFINE(void, LLVMInitialize##name##TargetMC, (void)) {}   \
  DEFINE(void, LLVMInitialize##name##AsmParser, (void)) {}  \
  DEFINE(void, LLVMInitialize##name##AsmPrinter, (void)) {}
ABSENT_BACK_END(M68k)
ABSENT_BACK_END(Xtensa)

// It also registers Polly, a loop optimiser that is off by default. This is LLVM's PassPluginLibraryInfo.
struct PassPlugin {
  unsigned api_version;
  const char* name;
  const char* version;
  void (*register_passes)(void* builder);
  void* before_code_generation;
};

static void register_nothing(void* builder) { (void)builder; }

DEFINE(struct PassPlugin, _Z18getPollyPluginInfov, (void)) {
  return (struct PassPlugin){
      .api_version = 2, .name = "Polly", .version = "none", .register_passes = register_nothing};
}
