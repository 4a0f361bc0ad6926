#pragma once

#include <vector>

#include "sys/file.hpp"
#include "wheel/zip_directory.hpp"

namespace wheelsmith::wheel {

/// A member that is ready to be copied into an archive, already compressed.
struct PackedMember {
  /// Name, method, sizes, CRC, mode and time count, and `data_offset` says where in `data` the bytes are.
  ZipEntry entry;
  const ByteSource* data = nullptr;
};

/// Writes the members in order into an empty file: no data descriptors, and zip64 only where it is needed.
void write_zip(const std::vector<PackedMember>& members, sys::File& out);

}  // namespace wheelsmith::wheel
