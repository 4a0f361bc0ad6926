#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "sys/http_request.hpp"
#include "sys/path.hpp"

namespace wheelsmith::shared_cache {

/// Values under keys of 64 hexadecimal digits. Any number of threads may call it, and a failure throws Error.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;
  virtual std::optional<std::string> get(const std::string& key) = 0;
  virtual bool has(const std::string& key) = 0;
  virtual void put(const std::string& key, const std::string& value) = 0;
  /// Saves what this run has used, for a store that evicts nothing by itself, and then evicts if `trims`.
  virtual void close(bool /*trims*/) {}
};

/// Sends one request about a key. It throws Error for any failure but a 404 to a request without a body.
using HttpSender =
    std::function<sys::HttpResponse(const char* method, const std::string& key, const ByteSource* body)>;

// These throw Error for a bad address. They contact nothing yet.

/// Above `limit` bytes, what has gone unused longest is evicted.
std::unique_ptr<ObjectStore> open_folder(const fs::path& folder, std::uint64_t limit);
/// http[s]://[USER:PASSWORD@]HOST/PATH, of a server that takes GET, HEAD and PUT.
std::unique_ptr<ObjectStore> open_http(const std::string& address);
std::unique_ptr<ObjectStore> open_http(HttpSender send);
/// redis://[[USER:]PASSWORD@]HOST[:PORT][/DATABASE]
std::unique_ptr<ObjectStore> open_redis(const std::string& address);

/// An address without what stands before its "@", and that part.
struct AddressParts {
  std::string scheme;
  std::string user;
  std::string password;  ///< If there is no colon before the "@", all of it is the password.
  std::string server;
  std::string path;

  static AddressParts of(std::string_view address);
};

}  // namespace wheelsmith::shared_cache
