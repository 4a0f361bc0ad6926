#pragma once

#include <memory>
#include <string>

namespace wheelsmith::sys {

/// A libcurl handle, whose type is void.
using CurlRequest = std::unique_ptr<void, void (*)(void*)>;

/// With the user's certificates, following redirects to http and https only.
CurlRequest new_request(const std::string& url);

/// Whether trying again may help, after that HTTP status or that CURLcode.
bool is_retryable_status(long status);
bool is_retryable_failure(int code);

}  // namespace wheelsmith::sys
