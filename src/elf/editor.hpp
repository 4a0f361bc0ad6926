#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "elf/summary.hpp"

namespace wheelsmith::elf {

/// All the changes to one file, collected so that they are applied once.
struct Edits {
  std::optional<std::string> soname;
  std::map<std::string, std::string> renamed;  ///< DT_NEEDED names, old to new.
  Strings dropped;                             ///< DT_NEEDED names.
  std::optional<Strings> rpath;                ///< Becomes DT_RPATH, in place of it and DT_RUNPATH.

  bool empty() const { return !soname && renamed.empty() && dropped.empty() && !rpath; }
  /// One line for each change.
  Strings describe() const;
};

/// A file as it is after some edits. It holds only the differences; the original must outlive it.
class EditedFile : public ByteSource {
 public:
  /// Throws Error if the edits cannot be made safely.
  EditedFile(const ByteSource& original, const Summary& summary, const Edits& edits);
  std::uint64_t size() const override { return size_; }

  struct Overwrite {
    std::uint64_t offset = 0;
    std::string bytes;
  };

 private:
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override;

  const ByteSource* original_;
  std::vector<Overwrite> overwrites_;
  std::uint64_t size_;
};

}  // namespace wheelsmith::elf
