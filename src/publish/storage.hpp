#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/progress.hpp"
#include "sys/file.hpp"

namespace wheelsmith::publish {

/// Files under keys such as "cu130/frame/index.html". Each appears whole or not at all. A writer first calls
/// exclude_writers().
class Storage {
 public:
  struct Stored {
    std::string content;
    std::string revision;
  };

  virtual ~Storage() = default;
  /// Where a key is, for people and for pip.
  virtual std::string address(const std::string& key) const = 0;
  /// The same, as an address that a client can fetch.
  virtual std::string url(const std::string& key) const { return address(key); }

  virtual std::optional<Stored> read(const std::string& key) = 0;
  virtual void download(const std::string& key, sys::File& into) = 0;
  /// Empty if there is no such file.
  virtual std::string sha256_of(const std::string& key) = 0;

  /// Writes only if the file is still at that revision; an empty one means that it is absent. False
  /// otherwise.
  virtual bool replace(const std::string& key, const std::string& revision, const std::string& content) = 0;
  /// False if there is such a file already. Throws Error unless the content has that hash.
  virtual bool create(const std::string& key, const ByteSource& content, const std::string& sha256) = 0;
  virtual void remove(const std::string& key) = 0;

  /// Keeps other writers out for as long as the result lives, if the storage has locks.
  virtual std::optional<sys::FileLock> exclude_writers() { return std::nullopt; }
  /// Whether a file that no page lists was left by a killed publisher, and is not one that a live one is
  /// about to list.
  virtual bool is_abandoned(const std::string& key) = 0;
  /// Whether anyone can read the index, but is answered 403 for a file that it lacks.
  virtual bool forbids_missing_files() { return false; }
  /// Removes the half-written files of killed writers.
  virtual void remove_leftovers(const std::string& /*folder*/) {}
};

/// A folder, or s3://BUCKET/PREFIX. Nothing is made or contacted yet.
std::unique_ptr<Storage> open_storage(const std::string& address, Progress& progress);
std::unique_ptr<Storage> open_bucket(const std::string& address, Progress& progress);

}  // namespace wheelsmith::publish
