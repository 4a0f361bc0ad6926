#include "repair/dependencies.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"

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
std::vector<pep::Requirement> in_force(const Job& job, const Strings& requirements) {
  pep::MarkerValues values = job.view.marker_values(job.facts);
  values["extra"] = "";
  std::vector<pep::Requirement> all = pep::valid_requirements(requirements);
  std::erase_if(all, [&](const pep::Requirement& requirement) { return !requirement.may_apply(values); });
  return all;
}

const Runtime::Wheel* required_wheel(const Job& job, const Strings& requirements,
                                     const std::string& library) {
  const Runtime* runtime = job.policy.vendors.runtime_of(library);
  if (!runtime) return nullptr;
  const auto wheels = wheels_with(*runtime, library);
  for (const pep::Requirement& requirement : in_force(job, requirements)) {
    for (const Runtime::Wheel* wheel : wheels) {
      // An umbrella package does not say which toolkit's wheel it brings.
      if (wheels.size() == 1 ? runtime->is_installed_by(*wheel, requirement)
                             : matches(wheel->package, requirement.name))
        return wheel;
    }
  }
  return nullptr;
}

class Dependencies {
 public:
  Dependencies(const Job& job, Closure& closure, Plan& plan) : job_(&job), closure_(&closure), plan_(&plan) {}

  void plan() {
    drop_bundled_runtimes();
    for (elf::Link& link : closure_->links) {
      if (closure_->excluded_by_path.contains(link.name)) plan_->excluded.insert(link.name);
      if (link.route != elf::Link::Route::Given || plan_->excluded.contains(link.name) ||
          job_->leaves_to_host(link.name))
        continue;
      if (const auto library = closure_->companions.find_by_name(link.name, link.from)) {
        link.to = *library;
        require_companion(closure_->companions.wheel_at(library->path), link);
      } else {
        link.to.path = wheel::installed_path(fmt("{}/{}", require_vendors_wheel(link), base_name(link.name)));
        plan_->promised.insert(link.to.path);
      }
    }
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
    const auto requirements = in_force(*job_, plan_->requirements);
    const pep::Requirement* requirement = find_by(requirements, &pep::Requirement::name, name.project());
    if (requirement && !requirement->versions.allows(name.version)) {
      fail<Rejected>("it requires {}, but was given {} to link against", requirement->text(),
                     companion.file_name);
    }
    if (!requirement && !required_wheel(*job_, plan_->requirements, link.name))
      require(fmt("{}=={}", name.project(), name.version.without_local().text()), link);
  }

  /// Returns the folder that it installs the library into.
  std::string require_vendors_wheel(const elf::Link& link) {
    const Runtime& runtime = *job_->policy.vendors.runtime_of(link.name);
    const Runtime::Wheel* wheel = required_wheel(*job_, plan_->requirements, link.name);
    if (!wheel) {
      wheel = &choose_wheel(runtime, link.name);
      const auto installs_it = [&](const pep::Requirement& other) {
        return runtime.is_installed_by(*wheel, other);
      };
      if (std::ranges::none_of(in_force(*job_, plan_->requirements), installs_it))
        require(requirement_for(runtime, *wheel, link.name), link);
    }
    require_same_toolkit(runtime, *wheel, link.name);
    const std::string family = job_->policy.gpus.amd_family_of(job_->amd_targets());
    if (family.empty() && wheel->rpath.contains("{family}"))
      fail("{} comes in one wheel for each GPU family; give the targets of one with --arch", runtime.name);
    return replace_all(wheel->rpath, "{family}", replace_all(family, "-", "_"));
  }

  /// An umbrella package's version is that of its toolkit.
  void require_same_toolkit(const Runtime& runtime, const Runtime::Wheel& wheel,
                            const std::string& library) const {
    const auto major = parse_number(wheel.toolkit);
    for (const pep::Requirement& requirement : in_force(*job_, plan_->requirements)) {
      if (!major || matches(wheel.package, requirement.name) || !runtime.is_installed_by(wheel, requirement))
        continue;
      if (std::ranges::none_of(std::views::iota(0U, 20U), [&](unsigned minor) {
            return requirement.versions.allows_any_of(*major, minor);
          }))
        fail<Rejected>("it requires {}, but {} is of toolkit {}", requirement.text(), library, wheel.toolkit);
    }
  }

  std::string requirement_for(const Runtime& runtime, const Runtime::Wheel& wheel,
                              const std::string& library) const {
    if (wheel.toolkit.empty()) {
      if (runtime.through.empty()) return wheel.package + wheel.versions;
      const std::string& toolkit = job_->request.toolkit;
      return runtime.through.front() + (toolkit.empty() ? "" : fmt("=={}.*", toolkit));
    }
    const auto major = dotted_numbers(split_once(library, ".so.").second);
    if (!wheel.versions.empty() || major.empty()) return wheel.package + wheel.versions;
    return fmt("{}>={},<{}", wheel.package, major[0], major[0] + 1);
  }

  const Runtime::Wheel& choose_wheel(const Runtime& runtime, const std::string& library) const {
    auto wheels = wheels_with(runtime, library);
    const std::string toolkit = toolkit_major();
    std::erase_if(wheels, [&](const Runtime::Wheel* wheel) {
      return !toolkit.empty() && !wheel->toolkit.empty() && wheel->toolkit != toolkit;
    });
    if (wheels.empty()) {
      fail<Rejected>(
          "no wheel{} is known to have {}; bundle it with --runtime {}=bundled, or give its wheel with "
          "--with",
          toolkit.empty() ? "" : " of toolkit " + toolkit, library, runtime.name);
    }
    if (wheels.size() > 1) {
      fail("{} may come from {}; say which toolkit the wheel was built with, with --toolkit", library,
           join(mapped(wheels, &Runtime::Wheel::package), " or "));
    }
    return *wheels.front();
  }

  /// As the user gave it, or else by a library that only one toolkit has; empty if neither tells.
  std::string toolkit_major() const {
    if (!job_->request.toolkit.empty()) return std::string(split_once(job_->request.toolkit, ".").first);
    for (const elf::Link& link : closure_->links) {
      const Runtime* runtime = job_->policy.vendors.runtime_of(link.name);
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
      for (const Runtime& runtime : job_->policy.vendors.runtimes()) {
        const auto is_installed = [&](const Runtime::Wheel& wheel) {
          return runtime.is_installed_by(wheel, requirement);
        };
        if (runtime.libraries.empty() || std::ranges::none_of(runtime.wheels, is_installed)) continue;
        if (found && job_->request.mode_of(found) != job_->request.mode_of(&runtime)) return nullptr;
        found = &runtime;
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
      const bool is_bundled = std::ranges::any_of(closure_->outsiders, [&](const Closure::Outsider& library) {
        return job_->policy.vendors.runtime_of(library.name()) == runtime;
      });
      const auto mode = job_->request.mode_of(runtime);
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

  const Job* job_;
  Closure* closure_;
  Plan* plan_;
};

}  // namespace

bool is_required_already(const Job& job, const std::string& library) {
  Strings requirements = job.facts.metadata->all("Requires-Dist");
  append(requirements, job.request.requirements);
  return required_wheel(job, requirements, library) != nullptr;
}

void plan_dependencies(const Job& job, Closure& closure, Plan& plan) {
  Dependencies(job, closure, plan).plan();
}

}  // namespace wheelsmith::repair
