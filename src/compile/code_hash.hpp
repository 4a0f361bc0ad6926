#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/bytes.hpp"
#include "elf/layout.hpp"
#include "sys/path.hpp"

namespace wheelsmith::compile {

/// The code and data of a library or program for a CPU. They stay the same when it is stripped, or has its
/// SONAME, RPATH, interpreter or notes edited.
class LinkedCode {
 public:
  /// Returns nothing for any other file, and for a malformed one. The file must outlive the result.
  static std::optional<LinkedCode> of(const ByteSource& file);

  /// Does the same for an object that a C compiler or the like has made. What an assembler or objcopy makes
  /// of a file depends on no CPU, and does not count.
  static std::optional<LinkedCode> of_object(const ByteSource& file);

  /// This costs next to nothing, and tells most files apart.
  std::uint64_t size() const;
  std::string hash() const;

 private:
  LinkedCode(const ByteSource& file, const elf::Layout& layout);

  std::vector<Slice> parts_;
};

/// Visits the file if it is an object, or the objects in it if it is a static library. Only those have a
/// name.
void for_each_object(const fs::path& file,
                     const std::function<void(const std::string& name, const ByteSource& object)>& visit);

}  // namespace wheelsmith::compile
