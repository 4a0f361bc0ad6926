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
  /// The ELF file at a path, if there is one. Its own path is what $ORIGIN and `Link` will use.
  std::function<std::optional<Object>(const std::string& path)> open;
  /// Names that are not looked for, nor followed.
  std::function<bool(const std::string& name)> is_provided;
  Strings library_path;  ///< As LD_LIBRARY_PATH.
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
  Object to;          ///< Without a file if missing or provided.
  Strings looked_in;  ///< Only if missing.
};

/// Loads each object as Python would, alone; one that another needs is loaded only through that one.
/// Each entry appears once, and as missing if it was so on any way there.
std::vector<Link> trace(const std::vector<Object>& objects, const Search& search);

/// Whether a search path entry starts with $ORIGIN, and so follows the file wherever it is installed.
bool is_relative_to_origin(std::string_view entry);
/// The folder that an entry means in the file at `path`.
std::string expand_origin(std::string_view entry, std::string_view path);

}  // namespace wheelsmith::elf
