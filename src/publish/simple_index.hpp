#pragma once

#include "publish/destination.hpp"
#include "sys/http_request.hpp"

namespace wheelsmith::publish {

bool have_one_origin(const std::string& one, const std::string& other);

/// Reads simple indexes over HTTP, as installers do.
class SimpleIndexReader {
 public:
  /// The credentials of `login` go only to the server of its own address.
  SimpleIndexReader(sys::HttpRequest login, Progress& progress)
      : login_(std::move(login)), progress_(&progress) {}

  /// Follows redirects within one server, and leaves `url` at the last. Some send unknown projects on to
  /// PyPI.
  sys::HttpResponse get(std::string& url, sys::File* into = nullptr) const;
  /// Returns a project's files in the index, or in a channel below it. Throws Error if nothing is at that
  /// address, and returns nothing if what is there may not be a simple index.
  std::optional<std::vector<Listed>> list(const std::string& index, const std::string& project,
                                          const std::string& channel = "") const;
  /// Returns the channels of one of wheelsmith's static indexes, and nothing for any other index.
  Strings channels(const std::string& index) const;
  /// As Destination::download. The file may be on another server, as PyPI's are, which gets no credentials.
  sys::File download(const Listed& file, const fs::path& folder) const;

 private:
  sys::HttpRequest login_;
  Progress* progress_;
};

}  // namespace wheelsmith::publish
