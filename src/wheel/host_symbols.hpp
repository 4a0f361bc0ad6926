#pragma once

#include <string>
#include <vector>

#include "pep/python.hpp"
#include "policy/policy.hpp"

// These functions look up what the host's libraries and Python export, in the tables of configs/.
namespace wheelsmith::wheel {

struct SystemExport {
  std::string library;  ///< "librt"
  std::string version;  ///< "GLIBC_2.2.5"; empty if it has none.
};

/// Returns the tables' name for a host's library, such as "libm" for libm.so.6, or nothing if they lack it.
std::string table_name(std::string_view library);

/// Returns each system library that has the symbol, with the version that added it.
std::vector<SystemExport> system_exports(const policy::Policy& policy, std::string_view symbol);

/// Whether any of the Pythons exports the symbol. A Python that the table lacks is taken to have every symbol
/// with Python's prefix.
bool python_exports(const policy::Policy& policy, const std::vector<pep::Python>& pythons,
                    std::string_view symbol);

bool has_pythons_prefix(std::string_view symbol);

}  // namespace wheelsmith::wheel
