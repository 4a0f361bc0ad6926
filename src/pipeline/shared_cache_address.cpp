#include "pipeline/shared_cache_address.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/value.hpp"
#include "publish/s3_client.hpp"
#include "sys/folder.hpp"
#include "sys/host.hpp"
#include "sys/url.hpp"

namespace wheelsmith::pipeline {
namespace {

class Bucket {
 public:
  explicit Bucket(const std::string& address) : client_(address, silent_) {}

  /// A client learns its bucket's region as it goes, so each request has a copy of its own.
  sys::HttpResponse send(const char* method, const std::string& key, const ByteSource* body) {
    std::unique_lock lock(mutex_);
    publish::S3Client client = client_;
    lock.unlock();
    sys::HttpRequest request = client.request(method, key, "", body);
    request.is_dispensable = true;
    sys::HttpResponse response = client.send(request, body ? std::vector<long>() : std::vector{404L});
    lock.lock();
    client_ = client;
    return response;
  }

 private:
  Progress silent_;
  std::mutex mutex_;
  publish::S3Client client_;
};

std::unique_ptr<shared_cache::ObjectStore> store_at(const std::string& address) {
  if (address.starts_with("http://") || address.starts_with("https://"))
    return shared_cache::open_http(address);
  if (address.starts_with("redis://")) return shared_cache::open_redis(address);
  if (address.starts_with("s3://"))
    return shared_cache::open_http(std::bind_front(&Bucket::send, std::make_shared<Bucket>(address)));
  const fs::path folder = folder_of_shared_cache(address);
  if (folder.empty())
    fail("a shared cache is a folder, or an http, https, redis or s3 address, and not {}://",
         split_once(address, "://").first);
  if (fs::exists(folder) && !sys::is_folder(folder)) fail("the shared cache {} is not a folder", folder);
  constexpr const char* variable = "WHEELSMITH_SHARED_CACHE_LIMIT";
  const std::string limit = sys::variable(variable);
  return shared_cache::open_folder(
      folder, limit == "0" ? 0 : Value(limit.empty() ? "2GB" : limit).placed({.file = variable}).byte_size());
}

}  // namespace

fs::path folder_of_shared_cache(const std::string& address) {
  const std::string path = sys::path_in_file_url(address);
  return path.empty() || path.contains("://") ? "" : sys::normal(path);
}

std::unique_ptr<shared_cache::SharedCache> open_shared_cache(const std::string& address, bool is_read_only) {
  const fs::path folder = folder_of_shared_cache(address);
  return std::make_unique<shared_cache::SharedCache>(
      store_at(address), folder.empty() ? sys::url_for_display(address) : folder.native(), is_read_only);
}

}  // namespace wheelsmith::pipeline
