#include "repair/library_files.hpp"

#include "base/error.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::repair {

LibraryFile::LibraryFile(const fs::path& real_path) : content_(sys::File::open(real_path)) {
  if (real_path.parent_path().filename() == "stubs") fail("it is a stub, made only to link against");
  if (!elf::is_elf(content_)) fail("it is not an ELF file");
  elf_ = elf::Summary::read(content_);
  if (!elf_.is_host_binary() || elf_.dynamic.empty()) fail("it is not a shared library");
}

const std::string& LibraryFile::sha256() const {
  std::call_once(hashed_, [&] { sha256_ = sys::sha256_of(content_); });
  return sha256_;
}

void LibraryFile::note_sha256(std::string hexadecimal) const {
  std::call_once(hashed_, [&] { sha256_ = std::move(hexadecimal); });
}

const LibraryFile& LibraryFiles::open(const fs::path& real_path) {
  const std::scoped_lock lock(mutex_);
  return files_.try_emplace({real_path, sys::change_mark(real_path)}, real_path).first->second;
}

}  // namespace wheelsmith::repair
