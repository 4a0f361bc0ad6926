#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/lists.hpp"
#include "base/sparse.hpp"

namespace wheelsmith::wheel {

struct ImportStatement {
  /// From the weakest claim to the strongest.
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

/// What a Python file shows of its imports and libraries, without being run.
struct PythonSource {
  std::vector<ImportStatement> imports;
  /// The string literals that could be the name of a shared library.
  Sparse<Strings> library_names;
  /// The string literals of the statements that open a library or import a module by name.
  Sparse<Strings> opened_names;
  /// The string literals that name a kernel's source file, without their folders.
  Sparse<Strings> kernel_sources;
  /// Those of them whose statement reads a file, in a module that finds its package's own files.
  Sparse<Strings> kernel_sources_read;
  /// The projects whose installed metadata it asks for. "__name__" stands for the name of its own package.
  Sparse<Strings> metadata_names;
  /// Only for a package's __init__.py: each identifier outside its imports of the form `from . import NAME`.
  Sparse<Strings> identifiers;
  /// Those of them that it may define, other than by `from MODULE import NAME`. Both lists are sorted.
  Sparse<Strings> bound_names;
  bool mentions_rtld_global = false;
  /// It calls ctypes.CDLL, or a function with a name like that of a loader of libraries.
  bool opens_libraries = false;
  bool imports_by_name = false;  ///< Through importlib.
  bool lists_exports = false;    ///< In __all__.
  /// It may change sys.modules, sys.meta_path or __path__, so modules may exist that no file shows.
  bool makes_modules = false;
  /// It has __getattr__, globals() or the like, so it may have names that it never spells.
  bool makes_names = false;

  /// Never fails: text that is not Python gives whatever looks like an import.
  static PythonSource scan(std::string_view text, bool is_package);
  bool operator==(const PythonSource&) const = default;
};

/// Whether a file's suffix is that of CUDA, HIP or OpenCL source code.
bool is_kernel_source(std::string_view name);

}  // namespace wheelsmith::wheel
