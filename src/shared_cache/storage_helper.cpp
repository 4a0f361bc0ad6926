#include "shared_cache/storage_helper.hpp"

#include "base/error.hpp"

namespace wheelsmith::shared_cache {
namespace {

// Version 1 of ccache's protocol. A key comes after a length of one byte, and a value after one of eight.
constexpr std::string_view greeting("\x01\x01\x00", 3);  // The version, and one capability: these requests.
constexpr char get_request = 0;
constexpr char put_request = 1;
constexpr char remove_request = 2;
constexpr char was_done = 0;
constexpr char was_not_done = 1;
constexpr size_t key_length = 1;
constexpr size_t value_length = 8;

std::string counted(std::string_view bytes, size_t width) {
  return encode_number(bytes.size(), width, std::endian::native).append(bytes);
}

std::string receive_counted(sys::Socket& socket, size_t width) {
  return socket.receive(ByteReader(socket.receive(width), std::endian::native).number(width));
}

}  // namespace

StorageHelper::StorageHelper(const fs::path& socket, SharedCache& cache, Traffic& traffic)
    : cache_(&cache),
      traffic_(&traffic),
      // The stores have timeouts of their own, and a large object may take minutes.
      ccache_setting_(fmt("crsh:{} data-timeout=600s request-timeout=600s{}", socket,
                          cache.is_read_only() ? " read-only=true" : "")),
      listener_(socket),
      acceptor_([this] { accept_connections(); }) {}

StorageHelper::~StorageHelper() {
  listener_.shut_down();
  acceptor_.join();
  for (const Connection& connection : connections_) connection.socket.shut_down();
}

void StorageHelper::accept_connections() {
  while (std::optional<sys::Socket> client = listener_.accept()) {
    connections_.remove_if([](const Connection& connection) { return connection.has_ended.load(); });
    Connection& connection = connections_.emplace_back(std::move(*client));
    connection.thread = std::jthread([this, &connection] {
      try {
        connection.socket.send(greeting);
        while (true) answer(connection.socket);
      } catch (const std::exception&) {
        connection.socket.shut_down();  // A client ends by hanging up, and takes our doing so for a miss.
      }
      connection.has_ended = true;
    });
  }
}

void StorageHelper::answer(sys::Socket& client) {
  const char request = client.receive(1).front();
  if (request != get_request && request != put_request && request != remove_request) fail("unknown request");
  const std::string key = receive_counted(client, key_length);
  // Nothing is removed on request, since the next put replaces what ccache found fault with.
  std::string reply(1, was_not_done);
  if (request == get_request) {
    if (const auto value = cache_->get(key, *traffic_)) reply = was_done + counted(*value, value_length);
  } else if (request == put_request) {
    const bool overwrites = client.receive(1).front() != 0;
    if (cache_->put(key, receive_counted(client, value_length), overwrites, *traffic_))
      reply.front() = was_done;
  }
  client.send(reply);
}

StorageClient::StorageClient(const fs::path& socket) : helper_(sys::Socket::connect(socket)) {
  helper_.receive(greeting.size());
}

std::optional<std::string> StorageClient::get(std::string_view key) {
  helper_.send(get_request + counted(key, key_length));
  if (helper_.receive(1).front() != was_done) return std::nullopt;
  return receive_counted(helper_, value_length);
}

void StorageClient::put(std::string_view key, std::string_view value, bool overwrites) {
  helper_.send(put_request + counted(key, key_length) + static_cast<char>(overwrites) +
               counted(value, value_length));
  helper_.receive(1);
}

}  // namespace wheelsmith::shared_cache
