#pragma once

#include "publish/destination.hpp"
#include "sys/http_request.hpp"

namespace wheelsmith::publish {

/// A server that takes uploads.
struct Repository {
  /// With its address, the user's credentials and certificates.
  sys::HttpRequest request;
  std::string check_url;  ///< Its simple index, if the user named it.
  bool has_rules_of_pypi = false;
};

/// From .pypirc and the TWINE_* variables. Empty if the address means a static index.
std::optional<Repository> find_repository(const Address& address);

}  // namespace wheelsmith::publish
