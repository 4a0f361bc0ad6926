#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "sys/path.hpp"

namespace wheelsmith::sys {

/// Unpacks a tar, zip or ar archive, however compressed, into `folder`. An entry that would land outside
/// it, by its name or through a link, is refused. Errors call the archive `shown_as`.
void extract(const fs::path& archive, const fs::path& folder, std::string_view shown_as);

/// Like `extract`, but where the archive holds one folder and nothing else, its content goes in `folder`.
void extract_contents(const fs::path& archive, const fs::path& folder, std::string_view shown_as);

/// A file, folder or link in an archive.
struct ArchiveEntry {
  std::string name;
  std::uint64_t size = 0;
};

/// Reads a tar.gz to its end, and writes nothing. `visit` gets each entry with as much of its content as
/// `bytes_wanted` says. Throws Error if it is damaged, over a limit or in another format.
void scan_tar_gz(const fs::path& archive,
                 const std::function<std::uint64_t(const ArchiveEntry&)>& bytes_wanted,
                 const std::function<void(const ArchiveEntry&, const std::string&)>& visit);

/// Rewrites a tar.gz with one time for all entries and without their owners, so that its bytes depend only on
/// its files.
void normalise_tar_gz(const fs::path& file, std::int64_t time);

}  // namespace wheelsmith::sys
