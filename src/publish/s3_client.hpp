#pragma once

#include "sys/http_request.hpp"

namespace wheelsmith::publish {

/// Signed requests below s3://BUCKET/PREFIX, with the settings that AWS's own tools would use.
class S3Client {
 public:
  /// Throws Error for a bad address, or if there are no keys. Nothing is contacted yet.
  S3Client(const std::string& address, Progress& progress);

  /// The server's address for a key.
  std::string url(const std::string& key) const;
  const fs::path& authorities() const { return base_.authorities; }
  /// For `send`. The signature covers the body's hash, so the server refuses bytes that changed on the way.
  sys::HttpRequest request(const std::string& method, const std::string& key, const std::string& query = "",
                           const ByteSource* body = nullptr, std::string sha256 = "") const;
  /// Moves to the bucket's region if the server names another. Any other failure throws an Error that says
  /// what to change.
  sys::HttpResponse send(const sys::HttpRequest& request, const std::vector<long>& also_expected = {});

 private:
  std::string bucket_url() const;
  sys::HttpResponse exchange(sys::HttpRequest request);
  /// The answer to HEAD has no body, so this asks again with GET, for the reason or the right region.
  sys::HttpResponse with_reason(const sys::HttpRequest& head, sys::HttpResponse response);
  bool may_list(const std::string& prefix);
  std::string missing_permission(const sys::HttpRequest& request);
  [[noreturn]] void fail_on(const sys::HttpRequest& request, const sys::HttpResponse& response);

  std::string address_;
  std::string bucket_;
  std::string prefix_;
  std::string endpoint_;  ///< Empty for Amazon's own in the region.
  sys::HttpRequest base_;
  Progress* progress_;
};

}  // namespace wheelsmith::publish
