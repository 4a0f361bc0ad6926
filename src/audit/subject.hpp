#pragma once

#include <map>
#include <set>
#include <vector>

#include "audit/description.hpp"
#include "audit/include_graph.hpp"
#include "audit/options.hpp"
#include "pep/requirement.hpp"
#include "policy/index_rules.hpp"
#include "policy/policy.hpp"
#include "sys/link_probe.hpp"
#include "wheel/linux_view.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::wheel {
class ImportGraph;
class LinkModel;
}  // namespace wheelsmith::wheel

namespace wheelsmith::audit {

/// A wheel under audit, with what several validators would otherwise each work out.
struct Subject {
  /// `others` are the dependencies at hand. They must outlive the subject, like the rest.
  Subject(const wheel::Facts& wheel_facts, const Options& expected, const policy::Policy& rules,
          const std::vector<const wheel::Facts*>& others, unsigned jobs = 1);

  const wheel::Facts& facts;
  const Options& options;
  const policy::Policy& policy;
  policy::IndexRules index;  ///< Only with --index.
  wheel::LinuxView view;
  /// As far as the tags settle them.
  pep::MarkerValues marker_values;
  /// Those of Requires-Dist that parse, and that can apply where this wheel is installed.
  std::vector<pep::Requirement> requirements;
  /// Those of `others` that could be installed beside it.
  std::vector<const wheel::Facts*> dependencies;
  /// The wheel's requirements, then those that the dependencies at hand add.
  std::vector<pep::Requirement> all_requirements;
  /// The dependencies that those lead to, without any extra of the wheel and with its extras.
  std::vector<const wheel::Facts*> required;
  std::vector<const wheel::Facts*> required_with_extras;
  /// Why --resolve found no wheel for some requirements.
  Strings unresolved_requirements;
  /// The wheel and its dependencies.
  wheel::Site site;
  /// What the loader would make of each dependency of `view.binaries`, on a host with nothing extra.
  std::vector<elf::Link> links;
  std::shared_ptr<const wheel::ImportGraph> imports;
  /// Null without binaries for Linux.
  std::shared_ptr<const wheel::LinkModel> link_model;
  /// The installed paths of the plug-ins that the package works without, and of what only they load.
  std::set<std::string> optional_files;
  Description description;
  std::vector<MissingInclude> missing_includes;
  /// By address, for the README's links. Empty without --online.
  std::map<std::string, sys::Reply> replies;

  /// The name in the archive of one of the site's objects.
  const std::string& member_name(const elf::Object& object) const { return site.member_at(object.path).name; }
  std::string metadata_path() const { return facts.dist_info_path("METADATA"); }
  /// Of a known runtime, in a wheel that is not that runtime's own.
  bool is_vendors(const wheel::Member& member) const;
  /// A vendor's library that may not be edited, and whose name shows no edit.
  bool is_unmodified_vendors(const std::string& member) const;
  /// Whether it is optional because a vendor ships it so, or because the recipe says that it is a plug-in.
  bool is_known_plug_in(const std::string& installed_path) const;
  bool is_optional(const std::string& member) const {
    return optional_files.contains(wheel::installed_path(member));
  }
  /// Whether a binary needs a library that is neither in the wheel nor the host's.
  bool links_to_other_wheels() const;
  /// Built by the project itself, unlike a vendor's library or one that a repair brought in.
  bool is_own(const wheel::Member& member) const;
  std::vector<pep::Requirement> requirements_that_apply(const pep::Headers& metadata) const;
  /// From fat binaries, or the member itself if it is a kernel.
  std::vector<gpu::Container> device_code_of(const wheel::Member& member) const;

 private:
  void model_loading(const std::vector<elf::Object>& binaries);
};

/// Why the fields of METADATA cannot be gone by; empty if they can.
std::string metadata_fault(const pep::Headers& metadata);

/// Reads a wheel with `extras`, and all that the validators need.
wheel::Facts read_for_audit(const fs::path& wheel, const policy::Policy& policy, unsigned jobs,
                            wheel::Extras extras);

}  // namespace wheelsmith::audit
