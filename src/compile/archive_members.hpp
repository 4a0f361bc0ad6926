#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace wheelsmith::compile {

/// A member of a static library in GNU's format.
struct ArchiveMember {
  static constexpr std::uint64_t header_size = 60;

  /// The index of symbols is "/", and the list of long names is "//".
  std::string name;
  std::uint64_t offset = 0;  ///< Of its content, which follows its header.
  std::uint64_t size = 0;
  /// A thin archive holds no objects, and their names are paths from its own folder.
  bool is_outside = false;

  bool is_object() const { return name != "/" && name != "//"; }
};

/// Returns nothing for any other file.
std::vector<ArchiveMember> archive_members(const ByteSource& archive);

}  // namespace wheelsmith::compile
