#pragma once

#include <vector>

#include "sys/file.hpp"
#include "wheel/zip_directory.hpp"

namespace wheelsmith::wheel {

/// A member that is ready to be copied into an archive, already compressed.
struct PackedMember {
  /// The writer uses its name, method, sizes, CRC, mode and time. Its `data_offset` says where the bytes are
  /// in `data`.
  ZipEntry entry;
  const ByteSource* data = nullptr;
};

/// Writes the members in order into an empty file: no data descriptors, and zip64 only where it is needed.
void write_zip(const std::vector<PackedMember>& members, sys::File& out);

}  // namespace wheelsmith::wheel
