#include "wheel/known_members.hpp"

#include "base/error.hpp"

namespace wheelsmith::wheel {
namespace {

/// False too if either can no longer be read.
bool have_same_bytes(const sys::File& archive, const ZipEntry& entry, const sys::File& other_archive,
                     const ZipEntry& other) try {
  // Blocks of this size stay in the CPU's cache between the read and the comparison.
  constexpr std::uint64_t block_size = mebibyte / 8;
  std::string block;
  std::string other_block;
  for (std::uint64_t offset = 0; offset < entry.compressed_size; offset += block_size) {
    block.resize(std::min(block_size, entry.compressed_size - offset));
    other_block.resize(block.size());
    archive.read(entry.data_offset + offset, block);
    other_archive.read(other.data_offset + offset, other_block);
    if (block != other_block) return false;
  }
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

KnownMembers::Reader KnownMembers::reader_for(const sys::File& archive, std::string settings) {
  Reader reader;
  reader.known_ = this;
  reader.settings_ = std::move(settings);
  reader.archive_ = std::make_shared<const sys::File>(archive.duplicate());
  const std::scoped_lock lock(mutex_);
  ++wheels_read_;
  std::erase_if(entries_,
                [&](const auto& entry) { return entry.second->last_wheel + wheels_kept_ < wheels_read_; });
  return reader;
}

std::shared_ptr<KnownMembers::Entry> KnownMembers::entry_for(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Entry>& entry = entries_[key];
  if (!entry) entry = std::make_shared<Entry>();
  entry->last_wheel = wheels_read_;
  return entry;
}

bool KnownMembers::Reader::examine_once(Member& member, const std::string& hash_algorithm,
                                        const std::function<void()>& examine) const {
  if (!known_ || member.size < mebibyte) {
    examine();
    return true;
  }
  const auto entry =
      known_->entry_for(fmt("{} {} {} {} {} {} {} {}", member.method, member.encrypted, member.size,
                            member.compressed_size, member.crc32, hash_algorithm, settings_, member.name));
  std::unique_lock lock(entry->mutex);
  if (!entry->archive) {
    // Whoever has the same member waits for this, which is quicker than doing it too.
    examine();
    if (member.damage.empty()) {
      entry->member = member;
      entry->archive = archive_;
    }
    return true;
  }
  lock.unlock();
  if (!have_same_bytes(*archive_, member, *entry->archive, entry->member)) {
    examine();
    return true;
  }
  ZipEntry place = static_cast<const ZipEntry&>(member);
  member = entry->member;
  static_cast<ZipEntry&>(member) = std::move(place);
  return false;
}

}  // namespace wheelsmith::wheel
