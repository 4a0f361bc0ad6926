#pragma once

#include <map>
#include <string>
#include <vector>

#include "elf/editor.hpp"
#include "policy/policy.hpp"
#include "repair/host_libraries.hpp"
#include "repair/request.hpp"
#include "wheel/linux_view.hpp"

// Decides what to bundle and what to edit. Nothing is written here.
namespace wheelsmith::repair {

struct Bundled : BundledLibrary {
  const HostLibraries::Library* library = nullptr;
  elf::Edits edits;
};

struct Bundling {
  std::map<std::string, elf::Edits> member_edits;
  std::vector<Bundled> bundled;
  Strings notes;
};

/// Whether a repaired wheel may leave this library to the machine that it is installed on.
bool is_left_to_host(const std::string& library, const wheel::LinuxView& view, const Request& request,
                     const policy::Policy& policy);

/// Throws Rejected, naming every library that cannot be found.
Bundling plan_bundling(const wheel::Facts& facts, const wheel::LinuxView& view, const Request& request,
                       const policy::Policy& policy, HostLibraries& host);

}  // namespace wheelsmith::repair
