#pragma once

#include "sys/path.hpp"

namespace wheelsmith::sys {

/// A folder that only this user can enter, and that is removed with this object. Its path is plain and short
/// enough for a socket.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace wheelsmith::sys
