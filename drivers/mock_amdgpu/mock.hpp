#pragma once

// A mock of AMD's kernel driver, for LD_PRELOAD.
//
// ROCr, the runtime below HIP, learns of GPUs from a folder in /sys, asks /dev/kfd for memory and queues, and
// then writes packets into those queues. This library answers all three, so the real runtime finds a GPU,
// loads code objects and launches kernels. Each packet is acknowledged and no instruction is executed.
//
// $WHEELSMITH_MOCK_TOPOLOGY names the folder that takes the place of the one in /sys, and
// $WHEELSMITH_MOCK_DISPATCHES a file that gets the name of each kernel that is launched.
//
// It uses only the headers of libstdc++, because loading that library could hide a fault of the wheel's.

#include <cstdint>
#include <string_view>

namespace mock_amdgpu {

/// The number by which the topology and the ioctls name the one GPU. src/testing/mock_topology.cpp agrees.
constexpr std::uint32_t gpu_id = 4242;

/// Answers a request to /dev/kfd as ioctl does. One that needs no answer succeeds.
int answer_ioctl(unsigned long request, void* arguments);

/// A ring of packets that the runtime writes and the GPU reads.
struct Ring {
  std::uint64_t address = 0;
  std::uint32_t bytes = 0;
  std::uint64_t write_index_address = 0;
  std::uint64_t read_index_address = 0;
};

/// Starts a thread that consumes the ring. Returns the queue's number, or -1 if there are too many.
int start_queue(const Ring& ring);
void stop_queue(std::uint32_t number);

/// The kernel whose descriptor is at that address of a loaded code object; empty if that cannot be told.
std::string_view kernel_name_at(std::uint64_t descriptor);

/// The mock's only clock, in nanoseconds.
std::uint64_t now();

/// The runtime passes its pointers as numbers.
template <class Type>
Type* at(std::uint64_t address) {
  return reinterpret_cast<Type*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace mock_amdgpu
