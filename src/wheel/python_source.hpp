#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/lists.hpp"
#include "base/sparse.hpp"

namespace wheelsmith::wheel {

struct ImportStatement {
  /// The values go from the least certain import to the most certain.
  enum class When : std::uint8_t {
    Guarded,    ///< In a `try` whose handler goes on without it.
    Sometimes,  ///< In a function, or under a condition.
    Always,     ///< Whenever its file is imported.
  };

  std::string module;  ///< As written, with the leading dots of a relative import.
  Strings names;       ///< After `from MODULE import`.
  When when = When::Always;

  bool operator==(const ImportStatement&) const = default;
};

/// A function, known by a hash of its bare name. A package has too many calls to keep their names.
using Routine = std::uint32_t;
constexpr Routine module_level = 0;
/// This routine stands for ctypes.CDLL, and for every function that is named like a loader of libraries.
constexpr Routine library_opener = 1;

struct Call {
  Routine caller = module_level;
  Routine callee = module_level;

  auto operator<=>(const Call&) const = default;
};

/// A string literal that could be the name of a shared library, and the function that it is in.
struct LibraryMention {
  std::string text;
  Routine routine = module_level;

  bool operator==(const LibraryMention&) const = default;
};

/// What a Python file shows of its imports and libraries, without being run.
struct PythonSource {
  std::vector<ImportStatement> imports;
  /// The string literals that could be the name of a shared library.
  Sparse<Strings> library_names;
  /// The string literals of the statements that open a library or import a module by name.
  Sparse<Strings> opened_names;
  /// Those of them that every import of the file reaches, outside any condition, function or `try`.
  Sparse<Strings> always_opened_names;
  /// The string literals that name a kernel's source file, without their folders.
  Sparse<Strings> kernel_sources;
  /// The kernel sources that are named in a statement which reads a file, in a module that locates its
  /// package's files.
  Sparse<Strings> kernel_sources_read;
  /// The projects whose installed metadata it asks for. "__name__" stands for the name of its own package.
  Sparse<Strings> metadata_names;
  /// The identifiers of a package's __init__.py, except those in `from . import NAME`. Other files have none.
  Sparse<Strings> identifiers;
  /// The identifiers that it may define, other than by `from MODULE import NAME`. Both lists are sorted.
  Sparse<Strings> bound_names;
  Sparse<std::vector<LibraryMention>> library_mentions;
  /// The calls whose failure no handler forgives, sorted. A class stands for its __init__.
  Sparse<std::vector<Call>> calls;
  bool mentions_ld_preload = false;
  /// It copies another module's whole namespace into its own, and with it the __path__ of a package.
  bool copies_namespace = false;
  bool mentions_rtld_global = false;
  /// It calls ctypes.CDLL, or a function with a name like that of a loader of libraries.
  bool opens_libraries = false;
  bool imports_by_name = false;  ///< Whether it imports through importlib.
  bool lists_exports = false;    ///< Whether it mentions __all__.
  /// It may change sys.modules, sys.meta_path or __path__, so modules may exist that no file shows.
  bool makes_modules = false;
  /// It has __getattr__, globals() or the like, so it may have names that it never spells.
  bool makes_names = false;

  /// This never fails. Text that is not Python gives whatever looks like an import.
  static PythonSource scan(std::string_view text, bool is_package);
  bool operator==(const PythonSource&) const = default;
};

/// Whether a file's suffix is that of CUDA, HIP or OpenCL source code.
bool is_kernel_source(std::string_view name);

}  // namespace wheelsmith::wheel
