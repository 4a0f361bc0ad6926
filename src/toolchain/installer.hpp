#pragma once

#include "pep/python.hpp"
#include "store/cache.hpp"

namespace wheelsmith::toolchain {

/// Installs stored wheels in a virtual environment. Headers and large files, which are nearly all of the
/// bytes, become hard links into the store. The rest is copied, so that tests that run side by side cannot
/// see each other's edits. Where two wheels have one path, the first keeps it.
struct Installer {
  const store::Cache& cache;
  fs::path environment;
  pep::Python python;
  /// What starts the wheels' commands.
  fs::path interpreter = environment / "bin/python";

  /// Leaves alone what is already in the environment.
  void install(const Paths& wheels) const;
  /// The two halves of that. `link` also replaces a link whose file has been spoiled.
  void copy(const Paths& wheels) const;
  void link(const Paths& wheels) const;
  /// Before the environment is deleted, so that the store need not read the files again to trust them.
  void unlink(const Paths& wheels) const;

  fs::path site_packages() const {
    return environment / "lib" / ("python" + python.text()) / "site-packages";
  }
};

}  // namespace wheelsmith::toolchain
