#include <hiredis/hiredis.h>

#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "shared_cache/object_store.hpp"
#include "sys/url.hpp"

namespace wheelsmith::shared_cache {
namespace {

using Connection = std::unique_ptr<redisContext, decltype(&redisFree)>;

/// hiredis does not ask the system to spare it SIGPIPE, which would end the build when a server hangs up.
class SigpipeBlock {
 public:
  SigpipeBlock() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  SigpipeBlock(const SigpipeBlock&) = delete;
  SigpipeBlock& operator=(const SigpipeBlock&) = delete;
  ~SigpipeBlock() {
    constexpr timespec at_once = {};
    sigtimedwait(&pipe_, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t pipe_ = {};
  sigset_t before_ = {};
};

class RedisStore : public ObjectStore {
 public:
  explicit RedisStore(const std::string& address)
      : address_(AddressParts::of(address)), host_(address_.server) {
    if (const size_t colon = host_.rfind(':'); colon != std::string::npos && !host_.ends_with(']')) {
      port_ = parse_number(host_.substr(colon + 1)).value_or(0);
      host_.erase(colon);
    }
    if (host_.starts_with('[')) host_ = host_.substr(1, host_.size() - 2);
    if (host_.empty() || port_ == 0 || port_ > UINT16_MAX ||
        (!address_.path.empty() && !parse_number(address_.path)))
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
    const SigpipeBlock block;
    constexpr timeval patience = {.tv_sec = 15};
    const Connection server(redisConnectWithTimeout(host_.c_str(), static_cast<int>(port_), patience),
                            redisFree);
    if (!server) throw std::bad_alloc();
    if (server->err != 0 || redisSetTimeout(server.get(), patience) != REDIS_OK)
      fail("cannot connect to {}: {}", address_.server, std::string_view(server->errstr));
    if (!address_.user.empty()) {
      exchange(*server, {"AUTH", address_.user, address_.password});
    } else if (!address_.password.empty()) {
      exchange(*server, {"AUTH", address_.password});
    }
    if (!address_.path.empty()) exchange(*server, {"SELECT", address_.path});
    return exchange(*server, command);
  }

  /// Returns nothing for a null reply.
  std::optional<std::string> exchange(redisContext& server, const Strings& command) const {
    auto starts = mapped(command, [](const std::string& word) { return word.data(); });
    const auto sizes = mapped(command, [](const std::string& word) { return word.size(); });
    const std::unique_ptr<redisReply, decltype(&freeReplyObject)> reply(
        static_cast<redisReply*>(
            redisCommandArgv(&server, static_cast<int>(command.size()), starts.data(), sizes.data())),
        freeReplyObject);
    if (!reply) fail("{} got no answer: {}", command.front(), std::string_view(server.errstr));
    if (reply->type == REDIS_REPLY_INTEGER) return std::to_string(reply->integer);
    if (!reply->str) return std::nullopt;
    std::string text(reply->str, reply->len);
    if (reply->type != REDIS_REPLY_ERROR) return text;
    if (!address_.password.empty()) text = replace_all(text, address_.password, "***");
    fail("{} got {}", command.front(), text.substr(0, 200));
  }

  AddressParts address_;
  std::string host_;
  std::uint64_t port_ = 6379;
};

}  // namespace

std::unique_ptr<ObjectStore> open_redis(const std::string& address) {
  return std::make_unique<RedisStore>(address);
}

}  // namespace wheelsmith::shared_cache
