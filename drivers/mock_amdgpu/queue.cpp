// The GPU's side of HSA's queues: it takes each packet, notes a kernel's name, and signals completion.

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "mock.hpp"

namespace mock_amdgpu {
namespace {

enum class PacketType : std::uint8_t { Invalid = 1, KernelDispatch = 2 };

/// Every type of packet has this size, and its signal in this place.
struct Packet {
  std::atomic<PacketType> type;
  std::array<std::uint8_t, 31> header_and_sizes;
  std::uint64_t kernel_descriptor;
  std::array<std::uint64_t, 2> arguments;
  std::uint64_t completion_signal;
};
static_assert(sizeof(Packet) == 64);

struct Signal {
  std::int64_t kind;
  std::atomic<std::int64_t> value;
  std::array<std::uint64_t, 2> event;
  std::uint64_t started;
  std::uint64_t ended;
};

struct Queue {
  std::atomic<bool> is_taken = false;
  std::atomic<bool> must_stop = false;
  Ring ring;
  pthread_t thread = {};
};

std::array<Queue, 256> queues;

void note_dispatch(std::uint64_t descriptor) {
  const char* path = getenv("WHEELSMITH_MOCK_DISPATCHES");
  const int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644) : -1;
  if (file < 0) return;
  const std::string_view name = kernel_name_at(descriptor);
  dprintf(file, "%.*s\n", static_cast<int>(name.size()), name.data());
  close(file);
}

void* consume(void* which) {
  const Queue& queue = *static_cast<Queue*>(which);
  auto& read = *at<std::atomic<std::uint64_t>>(queue.ring.read_index_address);
  const auto& written = *at<std::atomic<std::uint64_t>>(queue.ring.write_index_address);
  while (!queue.must_stop) {
    Packet& packet = at<Packet>(queue.ring.address)[read % (queue.ring.bytes / sizeof(Packet))];
    // The runtime claims a slot first, and sets its type last.
    if (read >= written || packet.type == PacketType::Invalid) {
      usleep(200);
      continue;
    }
    if (packet.type == PacketType::KernelDispatch) note_dispatch(packet.kernel_descriptor);
    auto* signal = at<Signal>(packet.completion_signal);
    packet.type = PacketType::Invalid;
    ++read;
    if (!signal) continue;
    signal->started = signal->ended = now();
    --signal->value;
  }
  return nullptr;
}

}  // namespace

int start_queue(const Ring& ring) {
  for (Queue& queue : queues) {
    if (queue.is_taken.exchange(true)) continue;
    queue.ring = ring;
    queue.must_stop = false;
    if (pthread_create(&queue.thread, nullptr, consume, &queue) == 0)
      return static_cast<int>(&queue - queues.data());
    queue.is_taken = false;
    break;
  }
  return -1;
}

void stop_queue(std::uint32_t number) {
  if (number >= queues.size() || !queues[number].is_taken) return;
  // The runtime frees the ring as soon as this returns.
  queues[number].must_stop = true;
  pthread_join(queues[number].thread, nullptr);
  queues[number].is_taken = false;
}

}  // namespace mock_amdgpu
