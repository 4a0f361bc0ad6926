#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "wheel/facts.hpp"

namespace wheelsmith::wheel {

/// Remembers the large members of the wheels that were read last. A release's wheels bundle the same
/// libraries, and comparing compressed bytes is many times faster than inflating and hashing them. It is
/// thread-safe.
class KnownMembers {
 public:
  /// A member is forgotten once that many further wheels have been read without it.
  explicit KnownMembers(std::uint64_t wheels_kept) : wheels_kept_(wheels_kept) {}

  /// Looks up one wheel's members among the known ones.
  class Reader {
   public:
    /// Calls `examine`, unless a member with the same name and bytes was examined in the same way.
    /// Returns whether it did.
    bool examine_once(Member& member, const std::string& hash_algorithm,
                      const std::function<void()>& examine) const;

   private:
    friend KnownMembers;
    KnownMembers* known_ = nullptr;
    std::shared_ptr<const sys::File> archive_;
    std::string settings_;
  };

  /// Members are reused only between readers with the same `settings`.
  Reader reader_for(const sys::File& archive, std::string settings);

 private:
  struct Entry {
    std::mutex mutex;
    std::shared_ptr<const sys::File> archive;  ///< Null until `member` has been examined.
    Member member;
    std::uint64_t last_wheel = 0;
  };

  std::shared_ptr<Entry> entry_for(const std::string& key);

  std::uint64_t wheels_kept_;
  std::mutex mutex_;
  std::uint64_t wheels_read_ = 0;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
};

}  // namespace wheelsmith::wheel
