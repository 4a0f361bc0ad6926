#include "audit/provenance.hpp"

#include "audit/requirements.hpp"
#include "audit/uninspected.hpp"
#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "wheel/import_graph.hpp"

namespace wheelsmith::audit {
namespace {

using ProviderKind = Provider::Kind;
using Route = elf::Link::Route;

/// An umbrella package is numbered like the toolkits, and each release brings only that toolkit's wheels.
bool is_for_toolkit_of(policy::Runtime::Wheel home, const pep::Requirement& requirement) {
  if (home.toolkit.empty() || matches(home.package, requirement.name)) return true;
  home.releases = pep::Requirement::parse(fmt("{}=={}.*", requirement.name, home.toolkit)).versions;
  return home.is_of_release(requirement.versions);
}

/// The requirement that installs a vendor's wheel, by name or through an umbrella package; one outside any
/// extra if possible.
const pep::Requirement* requirement_for(const Subject& wheel, const policy::Runtime& runtime,
                                        const policy::Runtime::Wheel& home) {
  const pep::Requirement* found = nullptr;
  for (const pep::Requirement& requirement : wheel.all_requirements) {
    if (!runtime.is_installed_by(home, requirement) || !is_for_toolkit_of(home, requirement)) continue;
    if (!found || requirement.may_apply({{"extra", ""}})) found = &requirement;
  }
  return found;
}

/// The required framework that the package imports before this file is loaded; or null.
const policy::Runtime* framework_imported_first(const Subject& wheel, const elf::Link& link) {
  const auto comes_first = [&](const policy::Runtime& runtime) {
    return !runtime.framework_module.empty() && requirement_for(wheel, runtime, runtime.wheels.at(0)) &&
           wheel.imports->imports_before(runtime.framework_module, wheel.member_name(link.from));
  };
  return find_by(wheel.policy.vendors.runtimes(), comes_first, true);
}

/// Whether importing that top-level module comes first, directly or through a dependency that imports it.
bool imports_first(const Subject& wheel, const elf::Link& link, const std::string& module) {
  const std::string& file = wheel.member_name(link.from);
  const auto leads_there = [&](const wheel::Member& member) {
    return member.python && find_by(member.python->imports, &wheel::ImportStatement::module, module) &&
           wheel.imports->imports_before(std::string(split_once(member.name, "/").first), file);
  };
  return wheel.imports->imports_before(module, file) ||
         std::ranges::any_of(wheel.required, [&](const wheel::Facts* other) {
           return std::ranges::any_of(other->members, leads_there);
         });
}

/// `home` is the top-level folder of the library.
bool is_preloaded(const Subject& wheel, const elf::Link& link, std::string_view home, bool is_own) {
  if (wheel.imports->may_open(link.name)) return true;
  if (comes_with_frameworks(wheel, link.name) && framework_imported_first(wheel, link)) return true;
  if (is_own) return false;
  // Importing a GPU vendor's package loads nothing.
  return !wheel.policy.vendors.runtime_of(link.name) &&
         imports_first(wheel, link, std::string(split_once(home, ".").first));
}

std::string_view describe(Route route) {
  switch (route) {
    case Route::AlreadyLoaded: return "already loaded";
    case Route::Rpath: return "by its RPATH";
    case Route::InheritedRpath: return "by an inherited RPATH";
    case Route::Runpath: return "by its RUNPATH";
    default: return "by its path";
  }
}

std::optional<Provider> from_host(const Subject& wheel, const std::string& name) {
  const auto host = [](const char* where) { return Provider{.kind = ProviderKind::Host, .where = where}; };
  if (wheel.policy.vendors.is(policy::Role::Interpreter, name))
    return host("the host's Python, if it has a shared library");
  if (wheel.policy.vendors.is(policy::Role::Driver, name)) return host("the host's GPU driver");
  if (wheel.policy.platforms.host_provides(name, wheel.view.libc())) return host("the host, by policy");
  if (matches_any(wheel.options.external, name)) return host("the host, by --external");
  return std::nullopt;
}

Provider from_installed(const Subject& wheel, const elf::Link& link, const elf::Object& library) {
  const std::string path = wheel::shown_path(library.path);
  const wheel::Facts& owner = wheel.site.wheel_at(library.path);
  const bool is_own = &owner == &wheel.facts;
  if (!is_own && !contains(wheel.required, &owner)) {
    const std::string where = fmt("{} of {} {}", path, owner.name->project(), owner.name->version_text);
    if (contains(wheel.required_with_extras, &owner)) return {.kind = ProviderKind::Extra, .where = where};
    return {.kind = ProviderKind::Undeclared,
            .where = where,
            .hint = fmt("require a range of {} that includes this version", owner.name->project())};
  }
  if (link.route != Route::Missing)
    return {.kind = ProviderKind::Wheel, .where = fmt("{}, {}", path, describe(link.route))};
  return {.kind = is_preloaded(wheel, link, split_once(path, "/").first, is_own) ? ProviderKind::Preloaded
                                                                                 : ProviderKind::Unreachable,
          .where = path,
          .hint = "add the RPATH entry " + wheel::origin_entry(link.from.path, folder_of(library.path))};
}

Provider from_vendor(const Subject& wheel, const elf::Link& link, const policy::Runtime& runtime) {
  Provider best;
  Strings expected;
  Strings possible;
  for (const policy::Runtime::Wheel& home : runtime.wheels) {
    const auto is_home = [&](const wheel::Facts* other) {
      return matches(home.package, other->name->project());
    };
    // Where that wheel is at hand, it has been searched; what is known of it in general no longer counts.
    if (!matches_any(home.has, link.name) || std::ranges::any_of(wheel.dependencies, is_home)) continue;
    const bool on_path = std::ranges::any_of(link.looked_in, [&](const std::string& folder) {
      return matches(home.folder, wheel::shown_path(folder));
    });
    const pep::Requirement* requirement = requirement_for(wheel, runtime, home);
    if (!requirement) {
      add_unique(on_path ? expected : possible, home.package);
      continue;
    }
    const std::string where = fmt("{} of {}", home.folder, requirement->name);
    if (!requirement->may_apply({{"extra", ""}})) {
      if (best.kind == ProviderKind::Nobody) best = {.kind = ProviderKind::Extra, .where = where};
    } else if (on_path) {
      return {.kind = ProviderKind::Wheel, .where = where + ", by the search path"};
    } else {
      best = {.kind = is_preloaded(wheel, link, home.folder, false) ? ProviderKind::Preloaded
                                                                    : ProviderKind::Unreachable,
              .where = where,
              .hint = "add the RPATH entry " +
                      wheel::origin_entry(link.from.path, wheel::installed_path(home.folder))};
    }
  }
  if (best.kind == ProviderKind::Nobody && expected.size() + possible.size() > 0) {
    best.hint = fmt("add {} to the dependencies, or bundle the library",
                    join(expected.empty() ? possible : expected, " or "));
  }
  return best;
}

Provider off_the_search_path(const Subject& wheel, const elf::Link& link) {
  // A name with a folder in it is opened as it stands, whatever else is installed.
  if (link.name.contains('/'))
    return {.hint = "give the library a SONAME and link again, or run `wheelsmith repair`"};
  if (const auto elsewhere = wheel.site.find_by_name(link.name, link.from))
    return from_installed(wheel, link, *elsewhere);
  if (wheel.policy.vendors.is_plug_in(link.from.path)) {
    return {.kind = ProviderKind::PlugIn, .where = "the host, if this plug-in is to be used"};
  }
  const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(link.name);
  Provider known = runtime ? from_vendor(wheel, link, *runtime) : Provider();
  if (known.kind != ProviderKind::Nobody) return known;
  const Strings candidates = uninspected_providers(wheel, link, comes_with_frameworks(wheel, link.name));
  if (candidates.empty()) return known;
  const policy::Runtime* framework = framework_imported_first(wheel, link);
  if (framework && comes_with_frameworks(wheel, link.name) &&
      contains(candidates, framework->wheels.at(0).package))
    return {.kind = ProviderKind::Preloaded, .where = fmt("{} or its dependencies", framework->name)};
  return {.kind = ProviderKind::Uninspected, .where = abridged(candidates, 3)};
}

/// Whether an installer would bring a package whose wheel is not at hand.
bool lacks_a_dependency(const Subject& wheel) {
  return std::ranges::any_of(wheel.all_requirements, [&](const pep::Requirement& requirement) {
    const auto is_it = [&](const wheel::Facts* other) { return other->name->project() == requirement.name; };
    if (needs_an_extra(requirement) || (wheel.facts.name && is_it(&wheel.facts)) ||
        std::ranges::any_of(wheel.required, is_it))
      return false;
    // An installer has already settled the markers that the wheel's tags leave open.
    return !wheel.is_resolved || requirement.marker.empty() ||
           pep::evaluate_marker(requirement.marker, wheel.marker_values).has_value();
  });
}

/// The recipe is believed unless the dependencies at hand contradict it.
Provider from_dependency_by_recipe(const Subject& wheel, const elf::Link& link) {
  Provider as_said = {.kind = ProviderKind::Host, .where = "a dependency, by repair.from_dependencies"};
  if (lacks_a_dependency(wheel)) return as_said;
  Provider found = off_the_search_path(wheel, link);
  if (found.kind == ProviderKind::Undeclared || found.kind == ProviderKind::Extra) return found;
  if (found.kind != ProviderKind::Nobody) return as_said;
  return {.hint =
              "no dependency has it; require one that does, or have it bundled by leaving it out of "
              "repair.from_dependencies (`replace` drops inherited entries)"};
}

}  // namespace

bool comes_with_frameworks(const Subject& wheel, const std::string& library) {
  const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(library);
  return (runtime && !runtime->wheels.empty()) || wheel.policy.vendors.is(policy::Role::OpenMp, library);
}

Provider provider_of(const Subject& wheel, const elf::Link& link) {
  if (link.route == Route::Provided) {
    const std::optional<Provider> host = from_host(wheel, link.name);
    return host ? *host : from_dependency_by_recipe(wheel, link);
  }
  if (link.route != Route::Missing) return from_installed(wheel, link, link.to);
  return off_the_search_path(wheel, link);
}

bool is_header_of_known_dependency(const Subject& wheel, const std::string& include) {
  return std::ranges::any_of(wheel.policy.vendors.runtimes(), [&](const policy::Runtime& runtime) {
    return matches_any(runtime.headers, include) &&
           std::ranges::any_of(runtime.wheels, [&](const policy::Runtime::Wheel& home) {
             return requirement_for(wheel, runtime, home) != nullptr;
           });
  });
}

}  // namespace wheelsmith::audit
