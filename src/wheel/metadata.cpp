#include "wheel/metadata.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "wheel/zip_directory.hpp"

namespace wheelsmith::wheel {

pep::Headers read_metadata(const fs::path& wheel) {
  const sys::File file = sys::File::open(wheel);
  try {
    for (const ZipEntry& entry : ZipDirectory::read(file).entries) {
      const auto [top, rest] = split_once(entry.name, "/");
      if (top.ends_with(".dist-info") && rest == "METADATA" && entry.size <= limits::metadata_size)
        return pep::Headers(open_entry(file, entry)->bytes(0, entry.size));
    }
  } catch (const Error& error) {
    fail("{}: {}", wheel, error.what());
  }
  fail("{}: it has no METADATA that can be read", wheel);
}

}  // namespace wheelsmith::wheel
