#pragma once

#include <map>

#include "repair/copies.hpp"
#include "repair/host_libraries.hpp"

namespace wheelsmith::repair {

/// Everything that a wheel loads, and where each part is to come from.
struct Closure {
  /// A library of the build machine that has to come along.
  struct ExternalLibrary : elf::Object {
    std::string reason;
    bool is_plug_in = false;  ///< One that the user named.
    /// The library that opens it by name, if it is a part of a runtime.
    const elf::Summary* opened_by = nullptr;

    /// What others ask the loader for.
    std::string name() const;
  };

  wheel::Site site;        ///< The wheel alone.
  wheel::Site companions;  ///< The wheels given with it.
  std::vector<elf::Object> own;
  std::vector<ExternalLibrary> external_libraries;
  /// A link that is Provided has no target yet: it is the host's, or another wheel's.
  std::vector<elf::Link> links;
  /// The pattern, for each name.
  std::map<std::string, std::string> excluded_by_path;
};

/// Throws Rejected, naming every library that cannot be found.
Closure find_closure(const RepairContext& context, const Copies& copies, HostLibraries& host);

}  // namespace wheelsmith::repair
