#include "publish/simple_index.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "publish/pages.hpp"
#include "publish/project_page.hpp"
#include "sys/download.hpp"
#include "sys/hash.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

/// A bucket that may not be listed answers 403 for a missing page.
bool may_be_missing(const sys::HttpResponse& response) {
  return response.status / 100 == 3 || response.status == 403 || response.status == 404;
}

}  // namespace

bool have_one_origin(const std::string& one, const std::string& other) {
  return sys::Url::parse(one).origin == sys::Url::parse(other).origin;
}

sys::HttpResponse SimpleIndexReader::get(std::string& url, sys::File* into) const {
  for (int redirects_left = 5;; --redirects_left) {
    sys::HttpRequest request = login_;
    if (!have_one_origin(url, request.url)) request.password.clear();
    request.url = url;
    // Only the JSON form tells when a file was uploaded.
    if (!into)
      request.headers = {"Accept: application/vnd.pypi.simple.v1+json, text/html;q=0.5",
                         "Cache-Control: max-age=0"};
    request.into = into;
    sys::HttpResponse response = sys::exchange(request, *progress_);
    const std::string& location = response.headers["location"];
    if (response.status / 100 != 3 || location.empty() || redirects_left == 0 ||
        !have_one_origin(url, sys::resolve_url(url, location)))
      return response;
    url = sys::resolve_url(url, location);
  }
}

std::optional<std::vector<Listed>> SimpleIndexReader::list(const std::string& index,
                                                           const std::string& project,
                                                           const std::string& channel) const {
  const std::string folder = channel.empty() ? index : index + channel + "/";
  std::string url = folder + project + "/";
  const sys::HttpResponse response = get(url);
  if (response.ok()) return files_on_page(response, url);
  // A new project and a wrong address both give 404, but only the first has a list above it that lacks it.
  sys::HttpResponse above = response;
  for (auto [address, name] : {std::pair(folder, project), {index, channel}}) {
    if (name.empty() || !may_be_missing(above)) break;
    above = get(address);
    if (above.ok())
      return is_index_without(above, name) ? std::optional(std::vector<Listed>()) : std::nullopt;
  }
  if (response.status / 100 != 3) fail("{}: {}", sys::url_for_display(url), response.describe());
  return std::nullopt;
}

Strings SimpleIndexReader::channels(const std::string& index) const {
  std::string url = index + "index.json";
  const sys::HttpResponse response = get(url);
  if (!response.ok() || !response.body.contains("\"_wheelsmith\"")) return {};
  return names_in(parse_json(response.body, sys::url_for_display(url)), "_channels");
}

sys::File SimpleIndexReader::download(const Listed& file, const fs::path& folder) const {
  sys::File copy = sys::File::scratch(folder);
  std::string url = file.url;
  sys::HttpResponse response = get(url, &copy);
  if (const std::string& location = response.headers["location"];
      response.status / 100 == 3 && !location.empty()) {
    url = sys::resolve_url(url, location);
    sys::Url::parse(url);  // This refuses a file on this machine.
    sys::download(url, copy, *progress_);
  } else if (!response.ok()) {
    fail("{}: {}", sys::url_for_display(url), response.describe());
  }
  if (!file.sha256.empty() && sys::sha256_of(copy) != file.sha256)
    fail("{} is damaged: it does not have the hash that the index lists", sys::url_for_display(file.url));
  return copy;
}

}  // namespace wheelsmith::publish
