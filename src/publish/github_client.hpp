#pragma once

#include "base/value.hpp"
#include "sys/http_request.hpp"

// The token goes only to the API's host, and to the "uploads." host beside an "api." host. Rate limits of up
// to ten minutes are waited out.
namespace wheelsmith::publish {

/// Requests to GitHub's REST API about one repository, with the settings that GitHub Actions provides.
class GithubClient {
 public:
  /// Throws Error unless the address is github://OWNER/REPO. Nothing is contacted yet.
  GithubClient(std::string address, Progress& progress);

  const std::string& address() const { return address_; }
  /// Returns "OWNER/REPO".
  std::string repository() const;
  bool has_token() const { return !token_.empty(); }
  /// Throws Error if there is none.
  void require_token() const;

  /// Returns the API's address for a path below the repository, such as "releases/7".
  std::string url(std::string_view path) const;
  /// Waits out short rate limits. Any other failure throws an Error that says what to change.
  sys::HttpResponse send(sys::HttpRequest request, const std::vector<long>& also_expected = {}) const;
  sys::HttpResponse send_json(const std::string& method, std::string_view path, const Value& body,
                              const std::vector<long>& also_expected) const;
  /// Returns the items of all pages, or none after a status that is also expected.
  Value::List list(std::string_view path, const std::vector<long>& also_expected = {}) const;
  Value json_of(const sys::HttpResponse& response) const;

 private:
  bool is_host_of_api(const std::string& url) const;

  std::string address_;
  std::string api_;
  std::string token_;
  Progress* progress_;
};

}  // namespace wheelsmith::publish
