// The functions of libc, libdrm and libnuma that the mock replaces. Each of libc's has a name of its own
// here, and takes the library's through an assembler label, so that it does not clash with the declarations
// in system headers.

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "mock.hpp"

#define EXPORTED_AS(name) asm(name) __attribute__((visibility("default")))

namespace mock_amdgpu {
namespace {

using Path = std::array<char, PATH_MAX>;

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

const char* redirected(const char* path, Path& buffer) {
  const char* topology = getenv("WHEELSMITH_MOCK_TOPOLOGY");
  if (!path || !topology) return path;
  for (const std::string_view folder :
       {"/sys/devices/virtual/kfd/kfd/topology", "/sys/class/kfd/kfd/topology"}) {
    if (!std::string_view(path).starts_with(folder)) continue;
    snprintf(buffer.data(), buffer.size(), "%s%s", topology, path + folder.size());
    return buffer.data();
  }
  return path;
}

/// Every device is one file in memory. It is known by its inode, which survives dup and outlives a number.
class Device {
 public:
  int open() {
    if (descriptor_ < 0) {
      descriptor_ = memfd_create("mock-amdgpu", MFD_CLOEXEC);
      fstat(descriptor_, &identity_);
    }
    return fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  }

  bool is(int descriptor) const {
    struct stat other = {};
    return descriptor >= 0 && descriptor_ >= 0 && fstat(descriptor, &other) == 0 &&
           other.st_ino == identity_.st_ino && other.st_dev == identity_.st_dev;
  }

  int descriptor() const { return descriptor_; }

 private:
  std::atomic<int> descriptor_ = -1;
  struct stat identity_ = {};
};

Device kfd;
Device render_node;

int open_with(const char* name, const char* path, int flags, mode_t mode) {
  const std::string_view text = path ? path : "";
  if (text == "/dev/kfd") return kfd.open();
  if (text.starts_with("/dev/dri/renderD")) return render_node.open();
  Path buffer;
  return real<int(const char*, int, ...)>(name)(redirected(path, buffer), flags, mode);
}

FILE* fopen_with(const char* name, const char* path, const char* mode) {
  Path buffer;
  return real<FILE*(const char*, const char*)>(name)(redirected(path, buffer), mode);
}

/// The start of libdrm's amdgpu_gpu_info, and room for the rest.
struct GpuInfo {
  std::uint32_t asic_id = 0;
  std::uint32_t chip_revision = 0;
  std::uint32_t chip_external_revision = 0;
  std::uint32_t family_id = 0;
  std::array<std::uint32_t, 8> flags_and_clocks = {};
  std::uint32_t available_quad_pipes = 0;
  std::uint32_t most_quad_pipes = 0;
  std::uint32_t cache_entries_per_pipe = 0;
  std::uint32_t graphics_contexts = 0;
  std::uint32_t render_backends = 0;
  std::uint32_t enabled_render_backends = 0;
  std::uint32_t counter_kilohertz = 0;
  std::array<std::uint32_t, 85> rest = {};
};
static_assert(sizeof(GpuInfo) == 416);

}  // namespace

// On Linux's 64-bit machines, the optional arguments of open and ioctl arrive as named ones would.
// NOLINTBEGIN(misc-use-internal-linkage): the loader is their caller.
int open_file(const char* path, int flags, mode_t mode) EXPORTED_AS("open");
int open_file(const char* path, int flags, mode_t mode) { return open_with("open", path, flags, mode); }

int open_large_file(const char* path, int flags, mode_t mode) EXPORTED_AS("open64");
int open_large_file(const char* path, int flags, mode_t mode) {
  return open_with("open64", path, flags, mode);
}

FILE* open_stream(const char* path, const char* mode) EXPORTED_AS("fopen");
FILE* open_stream(const char* path, const char* mode) { return fopen_with("fopen", path, mode); }

FILE* open_large_stream(const char* path, const char* mode) EXPORTED_AS("fopen64");
FILE* open_large_stream(const char* path, const char* mode) { return fopen_with("fopen64", path, mode); }

DIR* open_folder(const char* path) EXPORTED_AS("opendir");
DIR* open_folder(const char* path) {
  Path buffer;
  return real<DIR*(const char*)>("opendir")(redirected(path, buffer));
}

int control(int descriptor, unsigned long request, void* arguments) EXPORTED_AS("ioctl");
int control(int descriptor, unsigned long request, void* arguments) {
  if (kfd.is(descriptor)) return answer_ioctl(request, arguments);
  if (render_node.is(descriptor)) return 0;
  return static_cast<int>(syscall(SYS_ioctl, descriptor, request, arguments));
}

/// The GPU's memory, doorbells and event page are all plain memory.
void* map(void* address, size_t size, int protection, int flags, int descriptor, off_t offset)
    EXPORTED_AS("mmap");
void* map(void* address, size_t size, int protection, int flags, int descriptor, off_t offset) {
  if (kfd.is(descriptor) || render_node.is(descriptor)) {
    flags = (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    descriptor = -1;
    offset = 0;
  }
  return at<void>(syscall(SYS_mmap, address, size, protection, flags, descriptor, offset));
}

void* map_large(void* address, size_t size, int protection, int flags, int descriptor, off_t offset)
    EXPORTED_AS("mmap64");
void* map_large(void* address, size_t size, int protection, int flags, int descriptor, off_t offset) {
  return map(address, size, protection, flags, descriptor, offset);
}
// NOLINTEND(misc-use-internal-linkage)

// No header that is included here declares these, so they can have their own names.
#pragma GCC visibility push(default)
extern "C" {

/// Containers often forbid the real call, and the mock's memory has no place on a NUMA node.
long mbind() { return 0; }

int drmOpenRender() { return render_node.open(); }
int amdgpu_device_deinitialize() { return 0; }
int amdgpu_device_get_fd() { return render_node.descriptor(); }
const char* amdgpu_get_marketing_name() { return "wheelsmith mock GPU"; }

int amdgpu_device_initialize(int /*descriptor*/, std::uint32_t* major, std::uint32_t* minor, void** handle) {
  *major = 3;
  *minor = 57;
  *handle = &render_node;
  return 0;
}

int amdgpu_query_gpu_info(void* /*handle*/, void* info) {
  constexpr GpuInfo answer = {.family_id = 141, .counter_kilohertz = 100'000};
  memcpy(info, &answer, sizeof answer);
  return 0;
}

int amdgpu_query_info(void* /*handle*/, unsigned /*question*/, unsigned size, void* answer) {
  memset(answer, 0, size);
  return 0;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace mock_amdgpu
