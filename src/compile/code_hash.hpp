#pragma once

#include <optional>
#include <string>

#include "base/bytes.hpp"

namespace wheelsmith::compile {

/// The code and data of a library or program for a CPU. They stay the same when it is stripped, or has its
/// SONAME, RPATH, interpreter or notes edited.
class LinkedCode {
 public:
  /// Returns nothing for any other file, and for a malformed one. The file must outlive the result.
  static std::optional<LinkedCode> of(const ByteSource& file);

  /// This costs next to nothing, and tells most files apart.
  std::uint64_t size() const;
  std::string hash() const;

 private:
  std::vector<Slice> parts_;
};

}  // namespace wheelsmith::compile
