#pragma once

#include "policy/policy.hpp"
#include "repair/request.hpp"
#include "wheel/linux_view.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::repair {

/// What the steps of one repair go by.
struct RepairContext {
  const Request& request;
  const policy::Policy& policy;
  const sys::File& input;
  const wheel::Facts& facts;
  /// The wheels that it is to be installed with.
  std::vector<const wheel::Facts*> companions;
  wheel::LinuxView view{facts, policy.platforms};
  /// By name, the files to bundle in place of libraries that hosts have in too old a version for a runtime.
  std::map<std::string, std::string> newer_copies;

  /// The one that the repaired wheel will use.
  policy::LinuxTag::Libc libc() const;
  /// Whether the repaired wheel may leave this library to the machine that it is installed on.
  bool leaves_to_host(const std::string& library) const;
  std::optional<recipe::RuntimeMode> mode_of(const std::string& library) const {
    return request.mode_of(policy.vendors.runtime_of(library));
  }
  /// Whether it is a vendor's library whose licence allows only exact copies, and no edit was asked for.
  bool must_not_edit(const std::string& library) const;
  Strings amd_targets() const;
  /// "NAME.libs", say.
  std::string top_folder(std::string_view suffix) const;
};

}  // namespace wheelsmith::repair
