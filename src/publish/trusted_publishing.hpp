#pragma once

#include <chrono>

#include "sys/http_request.hpp"

namespace wheelsmith::publish {

/// Trades the identity of a GitHub Actions job for upload tokens, which last only minutes.
class TrustedPublisher {
 public:
  /// `server` is a request to the upload address.
  TrustedPublisher(sys::HttpRequest server, Progress& progress)
      : server_(std::move(server)), progress_(&progress) {}

  static bool is_possible();
  /// One that has some minutes left.
  const std::string& token();
  void forget_token() { token_.clear(); }

 private:
  sys::HttpRequest server_;
  Progress* progress_;
  std::string token_;
  std::int64_t renew_at_ = 0;
};

}  // namespace wheelsmith::publish
