#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recipe/cell.hpp"
#include "sys/deflate.hpp"

namespace wheelsmith::repair {

struct Request : recipe::RepairSettings {
  /// Which tags the wheel gets when its contents allow an older one than `platform`.
  enum class Tagging : std::uint8_t { MostPortable, AlsoPlatform, OnlyPlatform };

  fs::path wheel;
  fs::path output_folder;
  Tagging tagging = Tagging::MostPortable;
  /// If given, it replaces the wheel's own.
  std::optional<std::string> local_version;
  /// SOURCE_DATE_EPOCH. Without it, members keep their times.
  std::optional<std::int64_t> timestamp;
  bool allow_pure = false;
  unsigned jobs = 1;
};

struct BundledLibrary {
  std::string member;
  fs::path source;
  std::string sha256;  ///< Of the source.
};

struct Result {
  fs::path wheel;
  std::string sha256;
  std::vector<BundledLibrary> bundled;
  /// What the user may not expect, such as search paths that were dropped.
  Strings notes;
};

}  // namespace wheelsmith::repair
