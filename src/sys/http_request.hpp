#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/lists.hpp"
#include "base/progress.hpp"
#include "sys/file.hpp"

namespace wheelsmith::sys {

struct HttpResponse;

/// One HTTP request that may carry credentials.
struct HttpRequest {
  std::string method = "GET";
  std::string url;
  Strings headers;
  const ByteSource* body = nullptr;
  std::string user;
  std::string password;
  /// If given, the user and password sign the request for S3 in that region, and are not sent.
  std::string s3_region;
  /// Any in the headers or the body. They and the password are blanked in what the server says of a failure.
  Strings secrets;
  fs::path authorities;  ///< In place of the system's.
  fs::path client_certificate;
  File* into = nullptr;  ///< Gets the body of a success.
  std::string label;     ///< For a progress bar.
  /// Picks the answers that are worth another try, besides those whose status says so.
  std::function<bool(const HttpResponse&)> is_transient;
  /// It is for a request that is not worth a long wait, and gets only one more try.
  bool is_dispensable = false;
};

struct HttpResponse {
  long status = 0;
  std::string reason;
  std::map<std::string, std::string> headers;  ///< Names are in lower case.
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
  /// "HTTP 400: File already exists"
  std::string describe() const;
};

/// Follows no redirect. Tries again, a few times, after failures that may pass. Throws Error if no answer
/// comes, or if credentials would go unencrypted beyond this machine.
HttpResponse exchange(const HttpRequest& request, Progress& progress);

}  // namespace wheelsmith::sys
