#include "sys/socket.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.hpp"
#include "sys/interrupt.hpp"

namespace wheelsmith::sys {
namespace {

/// Opens a socket, and binds or connects it to the file.
template <class Attach>
Descriptor socket_at(const fs::path& file, Attach attach) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (file.native().size() >= sizeof address.sun_path) fail("{} is too long a path for a socket", file);
  std::ranges::copy(file.native(), std::begin(address.sun_path));
  Descriptor descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (attach(descriptor.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    fail_with_errno("open the socket", file);
  return descriptor;
}

}  // namespace

Socket::Socket(Descriptor descriptor, std::string peer)
    : descriptor_(std::move(descriptor)), peer_(std::move(peer)) {}

Socket Socket::connect(const fs::path& file) { return {socket_at(file, ::connect), file}; }

void Socket::wait_for(short event) const {
  pollfd watched = {.fd = descriptor_.number(), .events = event};
  while (poll(&watched, 1, 100) <= 0) throw_if_interrupted();
}

void Socket::send(std::string_view bytes) {
  while (!bytes.empty()) {
    wait_for(POLLOUT);
    const ssize_t count =
        ::send(descriptor_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno != EAGAIN) fail_with_errno("write to", peer_);
    bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  }
}

std::string Socket::receive(std::uint64_t count) {
  // The count is the peer's claim, so memory is taken only as the bytes arrive.
  std::string bytes;
  while (bytes.size() < count) {
    const size_t before = bytes.size();
    bytes.resize(before + std::min(count - before, mebibyte / 4));
    wait_for(POLLIN);
    const ssize_t got = recv(descriptor_.number(), bytes.data() + before, bytes.size() - before, 0);
    if (got == 0) fail("{} has hung up", peer_);
    if (got < 0) fail_with_errno("read from", peer_);
    bytes.resize(before + static_cast<size_t>(got));
  }
  return bytes;
}

void Socket::shut_down() const { shutdown(descriptor_.number(), SHUT_RDWR); }

Listener::Listener(const fs::path& file) : descriptor_(socket_at(file, ::bind)) {
  if (listen(descriptor_.number(), SOMAXCONN) != 0) fail_with_errno("listen at", file);
}

std::optional<Socket> Listener::accept() const {
  while (true) {
    Descriptor client(accept4(descriptor_.number(), nullptr, nullptr, SOCK_CLOEXEC));
    if (client.number() >= 0) return Socket(std::move(client), "the client");
    if (errno != EINTR && errno != ECONNABORTED) return std::nullopt;
  }
}

void Listener::shut_down() const { shutdown(descriptor_.number(), SHUT_RDWR); }

}  // namespace wheelsmith::sys
