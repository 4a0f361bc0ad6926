#pragma once

#include <vector>

#include "audit/description.hpp"
#include "audit/options.hpp"
#include "policy/policy.hpp"
#include "wheel/linux_view.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::audit {

/// A wheel under audit, with what several validators would otherwise each work out.
struct Subject {
  Subject(const wheel::Facts& wheel_facts, const Options& expected, const policy::Policy& rules);

  const wheel::Facts& facts;
  const Options& options;
  const policy::Policy& policy;
  wheel::LinuxView view;
  wheel::Site site;
  /// What the loader would make of each dependency of `view.binaries`, on a host with nothing extra.
  std::vector<elf::Link> links;
  Description description;

  /// The name in the archive of one of the site's objects.
  const std::string& member_name(const elf::Object& object) const { return site.member_at(object.path).name; }
  /// Built by the project itself, unlike a vendor's library or one that a repair brought in.
  bool is_own(const wheel::Member& member) const;
  /// From fat binaries, or the member itself if it is a kernel.
  std::vector<gpu::Container> device_code_of(const wheel::Member& member) const;
};

}  // namespace wheelsmith::audit
