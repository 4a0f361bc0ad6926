#include "sys/relay.hpp"

#include "base/bytes.hpp"

namespace wheelsmith::sys {

Relay::~Relay() {
  if (consumed_.valid()) consumed_.get();
  consume_(filling_);
}

void Relay::pass(std::string_view block) {
  constexpr size_t batch_size = 2 * mebibyte;
  filling_ += block;
  if (filling_.size() < batch_size) return;
  if (consumed_.valid()) consumed_.get();
  sent_.swap(filling_);
  filling_.clear();
  consumed_ = std::async(consume_, std::string_view(sent_));
}

}  // namespace wheelsmith::sys
