#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace wheelsmith::sys {

/// A libcurl handle, whose type is void.
using CurlRequest = std::unique_ptr<void, void (*)(void*)>;

/// With the user's certificates, following redirects to http and https only.
CurlRequest new_request(const std::string& url);

/// Each returns how many bytes it took or gave. One that takes fewer than it gets ends the transfer.
struct CurlHandlers {
  using Handler = std::function<size_t(std::span<char>)>;
  Handler take_header;
  Handler take_body;
  Handler give_body;
};

/// Makes the transfer, and returns its CURLcode. Throws Interrupted after Ctrl-C, or what a handler threw.
int perform(const CurlRequest& request, const CurlHandlers& handlers);

/// Whether trying again may help, after that HTTP status or that CURLcode.
bool is_retryable_status(long status);
bool is_retryable_failure(int code);

}  // namespace wheelsmith::sys
