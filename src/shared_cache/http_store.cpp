#include "base/error.hpp"
#include "base/text.hpp"
#include "shared_cache/object_store.hpp"
#include "sys/url.hpp"

namespace wheelsmith::shared_cache {
namespace {

class HttpStore : public ObjectStore {
 public:
  explicit HttpStore(HttpSender send) : send_(std::move(send)) {}

  std::optional<std::string> get(const std::string& key) override {
    sys::HttpResponse response = send_("GET", key, nullptr);
    return response.ok() ? std::optional(std::move(response.body)) : std::nullopt;
  }

  bool has(const std::string& key) override { return send_("HEAD", key, nullptr).ok(); }

  void put(const std::string& key, const std::string& value) override {
    const MemorySource body(value);
    send_("PUT", key, &body);
  }

 private:
  HttpSender send_;
};

sys::HttpRequest login_at(const AddressParts& address) {
  sys::HttpRequest login = {
      .url = sys::with_final_slash(fmt("{}://{}/{}", address.scheme, address.server, address.path))};
  const sys::Url url = sys::Url::parse(login.url);
  if (address.password.empty()) return login;
  if (!url.is_secure && !url.is_loopback())
    fail("credentials do not go to {} unencrypted; use https", login.url);
  if (address.user.empty()) {
    login.headers = {"Authorization: Bearer " + address.password};
    login.secrets = {address.password};
  } else {
    login.user = address.user;
    login.password = address.password;
  }
  return login;
}

}  // namespace

AddressParts AddressParts::of(std::string_view address) {
  const auto [scheme, rest] = split_once(address, "://");
  const auto [authority, path] = split_once(rest, "/");
  // The rest of such a password would be taken for the server's name and the path, and be shown.
  if (path.contains('@') || rest.find_first_of("?#") != std::string_view::npos)
    fail(
        "the shared cache's address has a '?', a '#', or a '/' before its '@'; write them as %3F, %23 and "
        "%2F");
  const size_t at = authority.rfind('@');
  const std::string_view credentials = at == std::string_view::npos ? "" : authority.substr(0, at);
  auto [user, password] = split_once(credentials, ":");
  if (!credentials.contains(':')) std::swap(user, password);
  return {.scheme = std::string(scheme),
          .user = sys::percent_decoded(user),
          .password = sys::percent_decoded(password),
          .server = std::string(authority.substr(at + 1)),
          .path = std::string(path)};
}

std::unique_ptr<ObjectStore> open_http(const std::string& address) {
  return open_http([login = login_at(AddressParts::of(address))](const char* method, const std::string& key,
                                                                 const ByteSource* body) {
    sys::HttpRequest request = login;
    request.method = method;
    request.url += key;
    request.body = body;
    request.is_dispensable = true;
    Progress silent;
    sys::HttpResponse response = sys::exchange(request, silent);
    if (!response.ok() && (body || response.status != 404)) fail("{} got {}", method, response.describe());
    return response;
  });
}

std::unique_ptr<ObjectStore> open_http(HttpSender send) {
  return std::make_unique<HttpStore>(std::move(send));
}

}  // namespace wheelsmith::shared_cache
