#pragma once

#include <map>
#include <set>
#include <vector>

#include "audit/description.hpp"
#include "audit/include_graph.hpp"
#include "audit/options.hpp"
#include "audit/plug_ins.hpp"
#include "pep/requirement.hpp"
#include "policy/index_rules.hpp"
#include "policy/policy.hpp"
#include "sys/link_probe.hpp"
#include "wheel/linux_view.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::wheel {
class ImportGraph;
class LinkModel;
struct LoadScope;
}  // namespace wheelsmith::wheel

namespace wheelsmith::audit {

/// A wheel under audit, with what several validators would otherwise each work out.
struct Subject {
  /// `others` are the dependencies that were given. All arguments must outlive the subject.
  Subject(const wheel::Facts& wheel_facts, const Options& expected, const policy::Policy& rules,
          const std::vector<const wheel::Facts*>& others, unsigned jobs = 1);

  const wheel::Facts& facts;
  const Options& options;
  const policy::Policy& policy;
  policy::IndexRules index;  ///< These rules are set only with --index.
  wheel::LinuxView view;
  /// The values of the environment markers that the wheel's tags decide.
  pep::MarkerValues marker_values;
  /// The valid requirements that can apply where this wheel is installed.
  std::vector<pep::Requirement> requirements;
  /// The given wheels that could be installed beside this one.
  std::vector<const wheel::Facts*> dependencies;
  /// The wheel's requirements, then those that the dependencies at hand add.
  std::vector<pep::Requirement> all_requirements;
  /// The dependencies that the requirements lead to, first without the wheel's extras and then with them.
  std::vector<const wheel::Facts*> required;
  std::vector<const wheel::Facts*> required_with_extras;
  /// The reasons why --resolve found no wheel for some requirements.
  Strings unresolved_requirements;
  bool is_resolved = false;  ///< Whether `dependencies` are all that an installer would bring.
  /// The binaries of the wheel and its dependencies, as installed.
  wheel::Site site;
  /// What the loader would find for each library that the wheel's binaries need, on a bare host.
  std::vector<elf::Link> links;
  std::shared_ptr<const wheel::ImportGraph> imports;
  /// It is null if the wheel has no binaries for Linux.
  std::shared_ptr<const wheel::LinkModel> link_model;
  /// The installed paths of the plug-ins that the package works without, and of what only they load.
  std::set<std::string> optional_files;
  Backends backends;
  Description description;
  std::vector<MissingInclude> missing_includes;
  /// The servers' replies to the README's links, by address. It is empty without --online.
  std::map<std::string, sys::Reply> replies;

  /// Returns the name that an installed binary has in its archive.
  const std::string& member_name(const elf::Object& object) const { return site.member_at(object.path).name; }
  std::string metadata_path() const { return facts.dist_info_path("METADATA"); }
  /// Whether a member is a bundled library of a known vendor's runtime.
  bool is_vendors(const wheel::Member& member) const;
  /// Whether a member is a vendor's library that may not be edited, and still has its original name.
  bool is_unmodified_vendors(const std::string& member) const;
  /// Whether it is optional because a vendor ships it so, or because the recipe says that it is a plug-in.
  bool is_known_plug_in(const std::string& installed_path) const;
  bool is_optional(const std::string& member) const {
    return optional_files.contains(wheel::installed_path(member));
  }
  /// Whether the file that a scope opens is meant for LD_PRELOAD.
  bool is_preloaded(const wheel::LoadScope& scope) const;
  /// Whether a binary needs a library that is neither in the wheel nor the host's.
  bool links_to_other_wheels() const;
  /// Whether the project built a member itself, unlike a vendor's library or one that a repair brought in.
  bool is_own(const wheel::Member& member) const;
  std::vector<pep::Requirement> requirements_that_apply(const pep::Headers& metadata) const;
  /// Returns the GPU code in a member's fat binaries, or the member itself if it is a kernel.
  std::vector<gpu::Container> device_code_of(const wheel::Member& member) const;

 private:
  void model_loading(const std::vector<elf::Object>& binaries);
};

/// Returns why the fields of METADATA cannot be trusted, or nothing if they can.
std::string metadata_fault(const pep::Headers& metadata);

/// Reads a wheel's facts, with all that the validators need added to `extras`.
wheel::Facts read_for_audit(const fs::path& wheel, const policy::Policy& policy, unsigned jobs,
                            wheel::Extras extras);

}  // namespace wheelsmith::audit
