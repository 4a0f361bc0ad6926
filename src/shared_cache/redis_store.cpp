#include "base/error.hpp"
#include "base/text.hpp"
#include "shared_cache/object_store.hpp"
#include "sys/socket.hpp"
#include "sys/url.hpp"

namespace wheelsmith::shared_cache {
namespace {

class RedisStore : public ObjectStore {
 public:
  explicit RedisStore(const std::string& address)
      : address_(AddressParts::of(address)), host_(address_.server) {
    if (const size_t colon = host_.rfind(':'); colon != std::string::npos && !host_.ends_with(']')) {
      port_ = host_.substr(colon + 1);
      host_.erase(colon);
    }
    if (host_.starts_with('[')) host_ = host_.substr(1, host_.size() - 2);
    if (host_.empty() || !parse_number(port_) || (!address_.path.empty() && !parse_number(address_.path)))
      fail("{}: write it as redis://[[USER:]PASSWORD@]HOST[:PORT][/DATABASE]", sys::url_for_display(address));
  }

  std::optional<std::string> get(const std::string& key) override {
    return ask({"GET", "wheelsmith:" + key});
  }
  // Unlike EXISTS, this counts as a use when Redis chooses what to evict.
  bool has(const std::string& key) override { return ask({"TOUCH", "wheelsmith:" + key}) == "1"; }
  void put(const std::string& key, const std::string& value) override {
    ask({"SET", "wheelsmith:" + key, value});
  }

 private:
  std::optional<std::string> ask(const Strings& command) const {
    sys::Socket server = sys::Socket::connect(host_, port_, std::chrono::seconds(15));
    if (!address_.user.empty()) {
      exchange(server, {"AUTH", address_.user, address_.password});
    } else if (!address_.password.empty()) {
      exchange(server, {"AUTH", address_.password});
    }
    if (!address_.path.empty()) exchange(server, {"SELECT", address_.path});
    return exchange(server, command);
  }

  /// Sends one command in Redis's protocol, RESP. Returns nothing for a null reply.
  std::optional<std::string> exchange(sys::Socket& server, const Strings& command) const {
    std::string request = fmt("*{}\r\n", command.size());
    for (const std::string& word : command)
      request.append(fmt("${}\r\n", word.size())).append(word).append("\r\n");
    server.send(request);
    std::string reply = server.receive_line();
    if (reply.starts_with('+') || reply.starts_with(':')) return reply.substr(1);
    if (reply == "$-1") return std::nullopt;
    if (const auto size = reply.starts_with('$') ? parse_number(reply.substr(1)) : std::nullopt)
      return server.receive(*size);
    if (!address_.password.empty()) reply = replace_all(reply, address_.password, "***");
    fail("{} got {}", command.front(), reply.substr(reply.starts_with('-') ? 1 : 0, 200));
  }

  AddressParts address_;
  std::string host_;
  std::string port_ = "6379";
};

}  // namespace

std::unique_ptr<ObjectStore> open_redis(const std::string& address) {
  return std::make_unique<RedisStore>(address);
}

}  // namespace wheelsmith::shared_cache
