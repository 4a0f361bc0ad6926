#include "sys/inflate.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>

#include "base/error.hpp"

namespace wheelsmith::sys {
namespace {

constexpr std::uint64_t block_size = mebibyte / 4;
constexpr std::uint64_t input_size = mebibyte / 16;
constexpr size_t most_recent_blocks = 8;
constexpr std::uint64_t most_checkpoints = 64;

}  // namespace

/// ISA-L keeps its whole state, the window included, in one plain struct: a copy is a checkpoint.
class InflatedSource::Inflater {
 public:
  Inflater() { isal_inflate_init(&state_); }  // NOLINT(*-member-init): zeroing 87 kB a member is measurable.

  std::uint64_t position() const { return produced_; }

  /// Fills as much of `into` as the stream has left.
  size_t inflate(const ByteSource& compressed, std::span<char> into) {
    state_.next_out = reinterpret_cast<std::uint8_t*>(into.data());
    state_.avail_out = static_cast<std::uint32_t>(into.size());
    while (state_.avail_out > 0 && state_.block_state != ISAL_BLOCK_FINISH) {
      if (input_used_ == input_.size()) refill(compressed);
      state_.next_in = reinterpret_cast<std::uint8_t*>(input_.data() + input_used_);
      state_.avail_in = static_cast<std::uint32_t>(input_.size() - input_used_);
      const std::uint32_t room = state_.avail_out;
      if (isal_inflate(&state_) < 0) fail("the compressed data is damaged");
      input_used_ = input_.size() - state_.avail_in;
      const bool stalled = input_.empty() && state_.avail_out == room;
      if (stalled && state_.block_state != ISAL_BLOCK_FINISH) fail("the compressed data is cut short");
    }
    produced_ += into.size() - state_.avail_out;
    return into.size() - state_.avail_out;
  }

 private:
  void refill(const ByteSource& compressed) {
    input_.resize(std::min(input_size, compressed.size() - consumed_));
    compressed.read(consumed_, input_);
    consumed_ += input_.size();
    input_used_ = 0;
  }

  inflate_state state_;
  std::string input_;
  size_t input_used_ = 0;
  std::uint64_t consumed_ = 0;
  std::uint64_t produced_ = 0;
};

InflatedSource::InflatedSource(Slice compressed, std::uint64_t size)
    : compressed_(std::move(compressed)),
      size_(size),
      checkpoint_spacing_(round_up(std::max(2 * mebibyte, size / most_checkpoints), block_size)) {}

InflatedSource::~InflatedSource() = default;

const InflatedSource::Block& InflatedSource::block_at(std::uint64_t offset) const {
  if (const auto found = std::ranges::find(recent_, offset, &Block::offset); found != recent_.end()) {
    std::rotate(found, found + 1, recent_.end());
    return recent_.back();
  }
  // Checkpoint n stands at (n + 1) * spacing.
  const size_t usable = std::min<size_t>(offset / checkpoint_spacing_, checkpoints_.size());
  if (!inflater_ || inflater_->position() > offset || inflater_->position() < usable * checkpoint_spacing_) {
    inflater_ =
        usable == 0 ? std::make_unique<Inflater>() : std::make_unique<Inflater>(*checkpoints_[usable - 1]);
  }
  // It is put back only after success, so that a read that follows a failure starts from a checkpoint.
  std::unique_ptr<Inflater> inflater = std::move(inflater_);

  Block block;
  if (recent_.size() == most_recent_blocks) {
    block = std::move(recent_.front());
    recent_.erase(recent_.begin());
  }
  do {
    block.offset = inflater->position();
    if (block.offset == (checkpoints_.size() + 1) * checkpoint_spacing_) {
      checkpoints_.push_back(std::make_unique<Inflater>(*inflater));
    }
    block.bytes.resize(std::min(block_size, size_ - block.offset));
    if (inflater->inflate(compressed_, block.bytes) < block.bytes.size()) {
      fail("the data is shorter than the {} bytes declared", size_);
    }
  } while (block.offset < offset);

  char surplus = 0;
  if (inflater->position() == size_ && inflater->inflate(compressed_, {&surplus, 1}) != 0) {
    fail("the data is longer than the {} bytes declared", size_);
  }
  inflater_ = std::move(inflater);
  return recent_.emplace_back(std::move(block));
}

void InflatedSource::read_within_bounds(std::uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const Block& block = block_at(offset / block_size * block_size);
    const size_t count = block.bytes.copy(into.data(), into.size(), offset - block.offset);
    into = into.subspan(count);
    offset += count;
  }
}

}  // namespace wheelsmith::sys
