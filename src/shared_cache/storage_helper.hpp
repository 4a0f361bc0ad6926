#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "shared_cache/shared_cache.hpp"
#include "sys/socket.hpp"

// ccache reaches remote storage through a "storage helper" at a socket file, and this process is that helper.
// A socket file can be reached with the network cut, and the store's credentials stay on this side of it.
namespace wheelsmith::shared_cache {

class StorageHelper {
 public:
  /// It serves for as long as it lives. `traffic` may be read after that.
  StorageHelper(const fs::path& socket, SharedCache& cache, Traffic& traffic);
  StorageHelper(const StorageHelper&) = delete;
  StorageHelper& operator=(const StorageHelper&) = delete;
  ~StorageHelper();

  /// The value of ccache's `remote_storage` that leads here.
  const std::string& ccache_setting() const { return ccache_setting_; }

 private:
  struct Connection {
    sys::Socket socket;
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };

  void accept_connections();
  void answer(sys::Socket& client);

  SharedCache* cache_;
  Traffic* traffic_;
  std::string ccache_setting_;
  sys::Listener listener_;
  std::list<Connection> connections_;
  std::jthread acceptor_;
};

/// The other end, for wheelsmith's own entries. Each call throws Error if the helper has gone.
class StorageClient {
 public:
  explicit StorageClient(const fs::path& socket);
  std::optional<std::string> get(std::string_view key);
  void put(std::string_view key, std::string_view value, bool overwrites);

 private:
  sys::Socket helper_;
};

}  // namespace wheelsmith::shared_cache
