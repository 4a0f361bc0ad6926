#pragma once

#include <string>
#include <vector>

#include "pep/python.hpp"
#include "policy/policy.hpp"

// What the tables in configs/ say that the host's libraries and Python export.
namespace wheelsmith::wheel {

struct SystemExport {
  std::string library;  ///< "librt"
  std::string version;  ///< "GLIBC_2.2.5"; empty if it has none.
};

/// The name under which the tables know a host's library, such as "libm" for libm.so.6; empty if they do not.
std::string table_name(std::string_view library);

/// Each system library that has the symbol, with the version from which it does.
std::vector<SystemExport> system_exports(const policy::Policy& policy, std::string_view symbol);

/// Whether any of the Pythons exports the symbol. One that the table lacks is taken to have every name of
/// Python's own form.
bool python_exports(const policy::Policy& policy, const std::vector<pep::Python>& pythons,
                    std::string_view symbol);

bool has_pythons_prefix(std::string_view symbol);

}  // namespace wheelsmith::wheel
