#pragma once

#include <string>

#include "pep/python.hpp"
#include "toolchain/compiler.hpp"

namespace wheelsmith::toolchain {

/// A Python that runs on this machine, with pip and headers.
struct Interpreter {
  Tool tool;
  pep::Python abi;
};

/// A Python for another machine: its files serve the cross-compiler, and it runs under emulation.
struct ForeignPython {
  Tool tool;
  fs::path headers;
  fs::path sysconfig_data;
};

/// From a manylinux image's folder or from PATH, or else from conda-forge.
/// If a compiler is given, the user's own Python must have headers that it can read. If a version is
/// given, such as "3.14.1t", no other will do.
Interpreter find_python(pep::Python abi, const Compiler* compiler, const Provisioner& provisioner,
                        const std::string& version = "");

/// For running pip, where the version does not matter.
Interpreter find_any_python(const Provisioner& provisioner);

ForeignPython find_foreign_python(pep::Python abi, const std::string& machine,
                                  const Provisioner& provisioner);
/// The program of a Python that starts on a glibc of that age.
fs::path python_for_glibc(pep::Python abi, const std::string& machine, const policy::LibcVersion& glibc,
                          const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
