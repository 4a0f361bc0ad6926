#include "sys/relay.hpp"

#include <utility>
#include "base/bytes.hpp"

namespace wheelsmith::sys {
namespace {

constexpr size_t batch_size = mebibyte / 2;
constexpr size_t most_waiting = 4;

}  // namespace

Relay::Relay(std::function<void(std::string_view)> consume)
    : thread_([this, consumer = std::move(consume)] { receive(consumer); }) {}

Relay::~Relay() {
  const std::scoped_lock lock(mutex_);
  full_.push_back(std::move(filling_));
  is_closed_ = true;
  changed_.notify_all();
}

void Relay::pass(std::string_view block) {
  filling_ += block;
  if (filling_.size() >= batch_size) send();
}

void Relay::send() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return full_.size() < most_waiting; });
  full_.push_back(std::exchange(filling_, {}));
  if (!spare_.empty()) {
    filling_ = std::move(spare_.back());
    spare_.pop_back();
  }
  changed_.notify_all();
}

void Relay::receive(const std::function<void(std::string_view)>& consume) {
  for (std::unique_lock lock(mutex_); !is_closed_ || !full_.empty();) {
    changed_.wait(lock, [&] { return !full_.empty(); });
    std::string batch = std::move(full_.front());
    full_.pop_front();
    changed_.notify_all();
    lock.unlock();
    consume(batch);
    batch.clear();
    lock.lock();
    spare_.push_back(std::move(batch));
  }
}

}  // namespace wheelsmith::sys
