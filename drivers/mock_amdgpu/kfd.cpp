// The requests to /dev/kfd that need an answer. Their numbers and layouts are Linux's stable interface. They
// are spelled out here because the kernel headers of an old sysroot lack the newer ones.

#include <linux/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <ctime>

#include "mock.hpp"

namespace mock_amdgpu {
namespace {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

constexpr u64 page = 4096;
std::atomic<u32> last_handle = 0;
std::atomic<u32> last_event = 0;

struct GetVersion {
  static constexpr unsigned number = 0x01;
  u32 major, minor;

  void answer() { *this = {.major = 1, .minor = 14}; }
};

/// This is the only request that can fail, so its answer is ioctl's result.
struct CreateQueue {
  static constexpr unsigned number = 0x02;
  u64 ring, write_index, read_index, doorbell_offset;
  u32 ring_size, gpu, type, percentage, priority, id;

  int answer() {
    const int queue = start_queue({.address = ring,
                                   .bytes = ring_size,
                                   .write_index_address = write_index,
                                   .read_index_address = read_index});
    if (queue < 0) {
      errno = ENOMEM;
      return -1;
    }
    id = static_cast<u32>(queue);
    doorbell_offset = sizeof(u64) * id;
    return 0;
  }
};

struct DestroyQueue {
  static constexpr unsigned number = 0x03;
  u32 id;

  void answer() const { stop_queue(id); }
};

struct GetClockCounters {
  static constexpr unsigned number = 0x05;
  u64 gpu, cpu, system, frequency;

  void answer() {
    gpu = cpu = system = now();
    frequency = 1'000'000'000;
  }
};

struct CreateEvent {
  static constexpr unsigned number = 0x08;
  u64 page_offset;
  u32 trigger_data, type, auto_reset, node, id, slot;

  void answer() {
    constexpr u32 slots = 4096;
    page_offset = page;
    id = slot = ++last_event % slots;
  }
};

/// No event is ever raised. After a time-out the runtime looks at its signals itself.
struct WaitEvents {
  static constexpr unsigned number = 0x0C;
  u64 events;
  u32 count, waits_for_all, timeout, result;

  void answer() {
    constexpr u32 timed_out = 1;
    usleep(2000);
    result = timed_out;
  }
};

struct GetApertures {
  static constexpr unsigned number = 0x14;
  struct Range {
    u64 first, last;
  };
  struct Apertures {
    Range local_data, scratch, memory;
    u32 gpu, padding;
  };
  u64 apertures;
  u32 count;

  void answer() {
    // The first two lie above the addresses that a process can have, as on a real GPU.
    constexpr u64 above = u64{1} << 48U;
    constexpr u64 span = 0xFFFF'FFFF;
    if (count > 0) {
      *at<Apertures>(apertures) = {.local_data = {above, above + span},
                                   .scratch = {2 * above, (2 * above) + span},
                                   .memory = {16 * page, (above / 2) - 1},
                                   .gpu = gpu_id};
    }
    count = 1;
  }
};

struct AllocateMemory {
  static constexpr unsigned number = 0x16;
  u64 address, size, handle, mapping_offset;

  void answer() {
    handle = ++last_handle;
    mapping_offset = page;
  }
};

struct MapMemory {
  static constexpr unsigned number = 0x18;
  u64 handle, devices;
  u32 count, succeeded;

  void answer() { succeeded = count; }
};

struct SetXnackMode {
  static constexpr unsigned number = 0x21;
  std::int32_t enabled;  ///< A negative one only asks.

  void answer() { enabled = std::max(enabled, 0); }
};

struct AvailableMemory {
  static constexpr unsigned number = 0x23;
  u64 bytes;

  void answer() { bytes = u64{16} << 30U; }
};

template <class... Request>
void answer_as(unsigned number, void* arguments) {
  ((number == Request::number ? static_cast<Request*>(arguments)->answer() : void()), ...);
}

}  // namespace

std::uint64_t now() {
  timespec time = {};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (static_cast<u64>(time.tv_sec) * 1'000'000'000) + static_cast<u64>(time.tv_nsec);
}

int answer_ioctl(unsigned long request, void* arguments) {
  const unsigned number = _IOC_NR(request);
  if (number == CreateQueue::number) return static_cast<CreateQueue*>(arguments)->answer();
  answer_as<GetVersion, DestroyQueue, GetClockCounters, CreateEvent, WaitEvents, GetApertures, AllocateMemory,
            MapMemory, SetXnackMode, AvailableMemory>(number, arguments);
  return 0;
}

}  // namespace mock_amdgpu
