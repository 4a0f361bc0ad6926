#include "repair/dependencies.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "repair/floors.hpp"

namespace wheelsmith::repair {
namespace {

using policy::Runtime;

std::vector<const Runtime::Wheel*> wheels_with(const Runtime& runtime, const std::string& library) {
  std::vector<const Runtime::Wheel*> wheels;
  for (const Runtime::Wheel& wheel : runtime.wheels) {
    if (matches_any(wheel.has, library)) wheels.push_back(&wheel);
  }
  return wheels;
}

/// Leaves out the requirements of extras, and those for other machines and Pythons.
std::vector<pep::Requirement> in_force(const RepairContext& context, const Strings& requirements) {
  pep::MarkerValues values = context.view.marker_values(context.facts);
  values["extra"] = "";
  std::vector<pep::Requirement> all = pep::valid_requirements(requirements);
  std::erase_if(all, [&](const pep::Requirement& requirement) { return !requirement.may_apply(values); });
  return all;
}

/// The releases of a toolkit that the wheel is for: as its user says, or else the one that was at hand.
pep::Specifiers wanted_release(const RepairContext& context) {
  const std::string& said = context.request.toolkit;
  const std::string& found = context.request.rocm_release;
  const bool tells_more = !found.empty() && (said.empty() || found.starts_with(said + "."));
  return pep::Specifiers::parse(pep::as_range(tells_more ? found : said)).value_or(pep::Specifiers());
}

const Runtime::Wheel* required_wheel(const RepairContext& context, const Strings& requirements,
                                     const std::string& library) {
  const Runtime* runtime = context.policy.vendors.runtime_of(library);
  if (!runtime) return nullptr;
  const auto wheels = wheels_with(*runtime, library);
  for (const pep::Requirement& requirement : in_force(context, requirements)) {
    for (const Runtime::Wheel* wheel : wheels) {
      // An umbrella package does not say which toolkit's wheel it brings.
      if (matches(wheel->package, requirement.name) ||
          ((wheels.size() == 1 || wheel->toolkit.empty()) && runtime->is_installed_by(*wheel, requirement) &&
           (!requirement.versions.bounds().empty() || wheel->is_of_release(wanted_release(context)))))
        return wheel;
    }
  }
  return nullptr;
}

class Dependencies {
 public:
  Dependencies(const RepairContext& context, HostLibraries& host, Closure& closure, Plan& plan)
      : context_(&context), host_(&host), closure_(&closure), plan_(&plan) {}

  void plan() {
    drop_bundled_runtimes();
    for (elf::Link& link : closure_->links) {
      if (closure_->excluded_by_path.contains(link.name)) plan_->excluded.insert(link.name);
      if (link.route != elf::Link::Route::Provided || plan_->excluded.contains(link.name) ||
          context_->leaves_to_host(link.name))
        continue;
      if (const auto library = closure_->companions.find_by_name(link.name, link.from)) {
        link.to = *library;
        require_companion(closure_->companions.wheel_at(library->path), link);
      } else {
        link.to.path = wheel::installed_path(fmt("{}/{}", require_vendors_wheel(link), base_name(link.name)));
        plan_->promised.insert(link.to.path);
      }
    }
    for (const auto& [name, umbrella] : umbrellas_)
      require(umbrella.requirement.text(), *umbrella.first_link);
  }

 private:
  /// One marker for all machines and Pythons keeps the METADATA of a release's wheels alike.
  void require(const std::string& requirement, const elf::Link& link) {
    plan_->requirements.push_back(requirement + "; platform_system == \"Linux\"");
    plan_->record("METADATA", "require " + plan_->requirements.back(),
                  fmt("{} needs {}", base_name(link.from.path), link.name));
    plan_->notes.push_back("added the requirement " + plan_->requirements.back());
  }

  void require_companion(const wheel::Facts& companion, const elf::Link& link) {
    const pep::WheelName& name = *companion.name;
    const auto requirements = in_force(*context_, plan_->requirements);
    const pep::Requirement* requirement = find_by(requirements, &pep::Requirement::name, name.project());
    if (requirement && !requirement->versions.allows(name.version)) {
      fail<Rejected>("it requires {}, but was given {} to link against", requirement->text(),
                     companion.file_name);
    }
    if (!requirement && !required_wheel(*context_, plan_->requirements, link.name))
      require(fmt("{}=={}", name.project(), name.version.without_local().text()), link);
  }

  /// Returns the folder that it installs the library into.
  std::string require_vendors_wheel(const elf::Link& link) {
    const Runtime& runtime = *context_->policy.vendors.runtime_of(link.name);
    const Runtime::Wheel* wheel = required_wheel(*context_, plan_->requirements, link.name);
    const bool is_required = wheel != nullptr;
    if (!wheel) wheel = &choose_wheel(runtime, link.name);
    const auto installs_it = [&](const pep::Requirement& other) {
      return runtime.is_installed_by(*wheel, other);
    };
    if (wheel->toolkit.empty() && !runtime.through.empty()) {
      require_through_umbrella(runtime, *wheel, is_required, link);
    } else if (!is_required && std::ranges::none_of(in_force(*context_, plan_->requirements), installs_it)) {
      require(
          requirement_for(*wheel, link.name, release_floor(*context_, *host_, *closure_, runtime, *wheel)),
          link);
    }
    require_same_toolkit(runtime, *wheel, link.name);
    const std::string family = context_->policy.gpus.legacy_wheel_for(context_->amd_targets());
    if (family.empty() && wheel->rpath.contains("{family}"))
      fail("in that release, {} comes in one wheel for each GPU family; give the targets of one with --arch",
           runtime.name);
    return replace_all(wheel->rpath, "{family}", replace_all(family, "-", "_"));
  }

  /// The extras that bring a wheel's kernels, but for those that the wheel already asks for or offers.
  Strings missing_device_extras(const Runtime::Wheel& wheel, const std::string& umbrella) const {
    Strings present;
    for (const pep::Requirement& requirement : pep::valid_requirements(plan_->requirements)) {
      if (requirement.name == umbrella) append(present, requirement.extras);
    }
    const Strings targets = context_->amd_targets();
    Strings missing;
    for (const std::string& pattern : wheel.extras) {
      const auto extra = [&](const std::string& target) { return replace_all(pattern, "{target}", target); };
      if (contains(present, extra("all"))) continue;
      if (targets.empty() &&
          std::ranges::none_of(present, [&](const std::string& it) { return matches(extra("*"), it); })) {
        missing.push_back(extra("all"));
        add_unique(plan_->notes, fmt("it requires {}'s kernels for every GPU; choose with --arch", umbrella));
      }
      for (const std::string& target : targets) {
        if (!contains(present, extra(target))) missing.push_back(extra(target));
      }
    }
    return missing;
  }

  /// All that is needed of one umbrella package becomes one requirement, which always has a version.
  void require_through_umbrella(const Runtime& runtime, const Runtime::Wheel& wheel, bool is_required,
                                const elf::Link& link) {
    const pep::Requirement through = pep::Requirement::parse(runtime.through.front());
    const auto requirements = in_force(*context_, plan_->requirements);
    const pep::Requirement* existing = find_by(requirements, &pep::Requirement::name, through.name);
    const bool has_version = existing && !existing->versions.bounds().empty();
    Strings extras = missing_device_extras(wheel, through.name);
    if (is_required && (!existing || (has_version && extras.empty()))) return;
    if (!is_required) append(extras, through.extras);

    pep::Requirement& added =
        umbrellas_.try_emplace(through.name, pep::Requirement{.name = through.name}, &link)
            .first->second.requirement;
    for (const std::string& extra : extras) add_unique(added.extras, extra);
    std::ranges::sort(added.extras);
    const pep::Specifiers wanted = has_version ? existing->versions : wanted_release(*context_);
    if (has_version ||
        std::ranges::any_of(wanted.bounds(), [](const pep::Version& it) { return it.release.size() > 1; })) {
      added.versions = wanted;
      return;
    }
    // Each library's search path holds only for releases of its layout, so all their bounds apply.
    Strings clauses;
    for (const std::string& clause :
         split_commas({added.versions.text(), wanted.text(), wheel.releases.text()}))
      add_unique(clauses, clause);
    const auto is_implied = [all = clauses](const std::string& clause) {
      return clause.starts_with(">=") && std::ranges::any_of(all, [&](const std::string& other) {
               return other.starts_with(">=") &&
                      dotted_numbers(other.substr(2)) > dotted_numbers(clause.substr(2));
             });
    };
    std::erase_if(clauses, is_implied);
    std::erase(clauses, "");
    added.versions = pep::Specifiers::parse(join(clauses, ",")).value_or(wanted);
    add_unique(plan_->notes, fmt("the release of {} that it was built with is unknown; pin it with --toolkit",
                                 through.name));
  }

  /// An umbrella package's version is that of its toolkit.
  void require_same_toolkit(const Runtime& runtime, const Runtime::Wheel& wheel,
                            const std::string& library) const {
    const auto major = parse_number(wheel.toolkit);
    for (const pep::Requirement& requirement : in_force(*context_, plan_->requirements)) {
      if (!major || matches(wheel.package, requirement.name) || !runtime.is_installed_by(wheel, requirement))
        continue;
      if (std::ranges::none_of(std::views::iota(0U, 20U), [&](unsigned minor) {
            return requirement.versions.allows_any_of(*major, minor);
          }))
        fail<Rejected>("it requires {}, but {} is of toolkit {}", requirement.text(), library, wheel.toolkit);
    }
  }

  static std::string requirement_for(const Runtime::Wheel& wheel, const std::string& library,
                                     std::vector<std::uint64_t> floor) {
    while (!floor.empty() && floor.back() == 0) floor.pop_back();
    // A major version comes from the profile's own range, or else from the library's name.
    const auto major = dotted_numbers(wheel.versions.empty()
                                          ? split_once(library, ".so.").second
                                          : split_once(split_once(wheel.versions, ">=").second, ",").first);
    if (wheel.toolkit.empty() || major.empty())
      return wheel.package +
             (wheel.versions.empty() && !floor.empty() ? ">=" + dotted(floor) : wheel.versions);
    if (floor.empty() || floor[0] != major[0]) floor = {major[0]};
    return fmt("{}>={},<{}", wheel.package, dotted(floor), major[0] + 1);
  }

  /// The wheel's own requirement decides which release users get.
  pep::Specifiers release_in_force(const Runtime& runtime) const {
    const Strings umbrellas = mapped(pep::valid_requirements(runtime.through), &pep::Requirement::name);
    for (const pep::Requirement& requirement : in_force(*context_, plan_->requirements)) {
      if (contains(umbrellas, requirement.name) && !requirement.versions.bounds().empty())
        return requirement.versions;
    }
    return wanted_release(*context_);
  }

  const Runtime::Wheel& choose_wheel(const Runtime& runtime, const std::string& library) const {
    auto wheels = wheels_with(runtime, library);
    const std::string toolkit = toolkit_major();
    std::erase_if(wheels, [&](const Runtime::Wheel* wheel) {
      return (!toolkit.empty() && !wheel->toolkit.empty() && wheel->toolkit != toolkit) ||
             !wheel->is_of_release(release_in_force(runtime));
    });
    if (wheels.empty()) {
      fail<Rejected>(
          "no wheel{} is known to have {}; bundle it with --runtime {}=bundled, or give its wheel with "
          "--with",
          toolkit.empty() ? "" : " of toolkit " + toolkit, library, runtime.name);
    }
    // Of several layouts that a range of releases allows, the newest is listed first.
    if (wheels.size() > 1 && wheels.front()->releases.bounds().empty()) {
      fail("{} may come from {}; say which toolkit the wheel was built with, with --toolkit", library,
           join(mapped(wheels, &Runtime::Wheel::package), " or "));
    }
    return *wheels.front();
  }

  /// As the user gave it, or else by a library that only one toolkit has; empty if neither tells.
  std::string toolkit_major() const {
    if (!context_->request.toolkit.empty())
      return std::string(split_once(context_->request.toolkit, ".").first);
    for (const elf::Link& link : closure_->links) {
      const Runtime* runtime = context_->policy.vendors.runtime_of(link.name);
      const auto wheels = runtime ? wheels_with(*runtime, link.name) : std::vector<const Runtime::Wheel*>();
      if (wheels.size() == 1 && !wheels.front()->toolkit.empty()) return wheels.front()->toolkit;
    }
    return "";
  }

  /// The runtime that a requirement is there for; null if it is an extra's, or brings in anything else.
  const Runtime* runtime_named_by(const std::string& text) const {
    const Runtime* found = nullptr;
    for (const pep::Requirement& requirement : pep::valid_requirements({text})) {
      if (!requirement.may_apply({{"extra", ""}})) continue;
      Strings unexplained = requirement.extras;
      for (const Runtime& runtime : context_->policy.vendors.runtimes()) {
        const auto is_installed = [&](const Runtime::Wheel& wheel) {
          return runtime.is_installed_by(wheel, requirement);
        };
        if (runtime.libraries.empty() || std::ranges::none_of(runtime.wheels, is_installed)) continue;
        if (found && context_->request.mode_of(found) != context_->request.mode_of(&runtime)) return nullptr;
        found = &runtime;
        for (const Runtime::Wheel& wheel : runtime.wheels) {
          for (const std::string& pattern : wheel.extras)
            std::erase_if(unexplained, [&](const std::string& extra) {
              return matches(replace_all(pattern, "{target}", "*"), extra);
            });
        }
        for (const pep::Requirement& umbrella : pep::valid_requirements(runtime.through))
          std::erase_if(unexplained,
                        [&](const std::string& extra) { return contains(umbrella.extras, extra); });
      }
      if (!unexplained.empty()) return nullptr;
    }
    return found;
  }

  void drop_bundled_runtimes() {
    std::erase_if(plan_->requirements, [&](const std::string& text) {
      const Runtime* runtime = runtime_named_by(text);
      if (!runtime) return false;
      const bool is_bundled =
          std::ranges::any_of(closure_->external_libraries, [&](const Closure::ExternalLibrary& library) {
            return context_->policy.vendors.runtime_of(library.name()) == runtime;
          });
      const auto mode = context_->request.mode_of(runtime);
      if (!mode && is_bundled) {
        add_unique(
            plan_->notes,
            fmt("{0} is bundled and also required; choose with --runtime {0}=bundled or {0}=dependency",
                runtime->name));
      }
      if (!mode || mode == recipe::RuntimeMode::Dependency) return false;
      std::string why =
          is_bundled ? "is bundled" : "is not linked to; if it is opened by name, use --plug-in";
      if (mode == recipe::RuntimeMode::Host) why = "is left to the host";
      plan_->record("METADATA", "no longer require " + text, fmt("{} {}", runtime->name, why));
      plan_->notes.push_back(fmt("dropped the requirement {}: {} {}", text, runtime->name, why));
      return true;
    });
  }

  struct Umbrella {
    pep::Requirement requirement;
    const elf::Link* first_link;
  };

  std::map<std::string, Umbrella> umbrellas_;
  const RepairContext* context_;
  HostLibraries* host_;
  Closure* closure_;
  Plan* plan_;
};

}  // namespace

bool is_required_already(const RepairContext& context, const std::string& library) {
  Strings requirements = context.facts.metadata->all("Requires-Dist");
  append(requirements, context.request.requirements);
  return required_wheel(context, requirements, library) != nullptr;
}

void plan_dependencies(const RepairContext& context, HostLibraries& host, Closure& closure, Plan& plan) {
  Dependencies(context, host, closure, plan).plan();
}

}  // namespace wheelsmith::repair
