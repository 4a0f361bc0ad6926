#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "elf/summary.hpp"

// A model of glibc's search for libraries. It opens nothing itself, so it serves any machine and any set of
// files.
namespace wheelsmith::elf {

struct Object {
  std::string path;
  const Summary* elf = nullptr;
};

struct Search {
  /// Returns the ELF file at a path, if there is one. $ORIGIN and `Link` use the path in the result.
  std::function<std::optional<Object>(const std::string& path)> open;
  /// Whether the host provides a library. Such a library is neither searched for nor followed.
  std::function<bool(const std::string& name)> is_provided;
  Strings library_path;  ///< These folders act as LD_LIBRARY_PATH.
  Strings default_folders;
};

/// What became of one DT_NEEDED entry.
struct Link {
  enum class Route : std::uint8_t {
    Missing,
    Provided,
    AlreadyLoaded,
    Path,
    Rpath,
    InheritedRpath,
    LibraryPath,
    Runpath,
    Default
  };

  Object from;
  std::string name;
  Route route = Route::Missing;
  Object to;          ///< It has no file if the library is missing or provided.
  Strings looked_in;  ///< The folders that were searched, if the library is missing.
};

/// Loads each object alone, as Python would. An object that another needs is loaded only through that one.
/// Each DT_NEEDED entry gives one link, which is Missing if any way of loading misses it.
std::vector<Link> trace(const std::vector<Object>& objects, const Search& search);

/// Whether a search path entry starts with $ORIGIN, and so follows the file wherever it is installed.
bool is_relative_to_origin(std::string_view entry);
/// Returns the folder that a search path entry means in the file at `path`.
std::string expand_origin(std::string_view entry, std::string_view path);

}  // namespace wheelsmith::elf
