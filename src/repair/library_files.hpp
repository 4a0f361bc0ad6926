#pragma once

#include <map>
#include <mutex>

#include "elf/summary.hpp"
#include "sys/file.hpp"

namespace wheelsmith::repair {

/// A shared library of the build machine.
class LibraryFile {
 public:
  /// Throws Error, with the reason alone, for a link-time stub or a file that is no sound ELF library.
  explicit LibraryFile(const fs::path& real_path);

  const sys::File& content() const { return content_; }
  const elf::Summary& elf() const { return elf_; }
  /// Worked out once.
  const std::string& sha256() const;
  /// Spares that work, for a caller that has just hashed the whole content.
  void note_sha256(std::string hexadecimal) const;

 private:
  sys::File content_;
  elf::Summary elf_;
  mutable std::once_flag hashed_;
  mutable std::string sha256_;
};

/// Opens each library once, so that it cannot change between planning and packing, and so that the next wheel
/// need not read it again. A file that has changed since is opened anew. For any number of threads.
class LibraryFiles {
 public:
  const LibraryFile& open(const fs::path& real_path);

 private:
  std::mutex mutex_;
  std::map<std::pair<fs::path, std::string>, LibraryFile> files_;  ///< By path and change mark.
};

}  // namespace wheelsmith::repair
