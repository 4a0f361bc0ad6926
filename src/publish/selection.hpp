#pragma once

// Which of an index's files a command means.

#include "publish/destination.hpp"

namespace wheelsmith::publish {

/// Without a local part, a version stands for all of its variants. Throws Error if there is no such file.
std::vector<Listed> files_of_versions(const std::vector<Listed>& files, const Strings& versions,
                                      std::string_view index);

/// A nightly is old if neither limit keeps it. One of 0 keeps nothing.
struct Retention {
  std::uint64_t newest = 0;
  std::uint64_t days = 0;
};

/// Of one project's files, the old nightlies: dev and alpha versions with a date.
/// Each channel's last one that is not yanked stays.
std::vector<Listed> old_nightlies(const std::vector<Listed>& files, Retention retention, std::int64_t now);

/// Whether a file of one of those versions is listed, and not yanked.
bool has_any_of(const std::vector<Listed>& files, const Strings& versions);

}  // namespace wheelsmith::publish
