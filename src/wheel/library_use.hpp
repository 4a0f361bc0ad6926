#pragma once

#include <set>

#include "wheel/facts.hpp"

namespace wheelsmith::wheel {

/// Tells how a wheel's Python code uses the shared libraries that it opens by name.
class LibraryUse {
 public:
  /// The facts must outlive this.
  explicit LibraryUse(const Facts& facts);

  /// Whether a string names the library, or has a placeholder that can make its name, as f"libfoo{n}.so" has.
  bool is_named(std::string_view library) const;
  /// Whether importing a module can run code that names the library and code that opens one, with no handler
  /// that would go on after a failure.
  bool is_loaded_on_import(std::string_view library) const;
  /// Whether the library is meant for LD_PRELOAD. The loader then maps it at the start of a process, where
  /// the limits of dlopen do not apply.
  bool is_preloaded(std::string_view library, const elf::Summary& binary) const;

 private:
  /// Each of these sets has globs for a file name up to its first dot.
  using Stems = std::set<std::string>;

  Stems named_;
  Stems named_on_import_;
  Stems opened_;                  ///< They are named in a statement that opens a library.
  Stems beside_ld_preload_;       ///< They are named in a file that mentions LD_PRELOAD.
  Stems only_beside_ld_preload_;  ///< The same, in a file that opens no library.
};

}  // namespace wheelsmith::wheel
