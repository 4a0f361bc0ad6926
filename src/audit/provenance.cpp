#include "audit/provenance.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::audit {
namespace {

using Kind = Provisioner::Kind;
using Route = elf::Link::Route;

/// The requirement that installs a vendor's wheel, by name or through an umbrella package; one outside any
/// extra if possible.
const pep::Requirement* requirement_for(const Subject& wheel, const policy::Runtime& runtime,
                                        const policy::Runtime::Wheel& home) {
  const pep::Requirement* found = nullptr;
  for (const pep::Requirement& requirement : wheel.requirements) {
    if (!runtime.is_installed_by(home, requirement)) continue;
    if (!found || requirement.may_apply({{"extra", ""}})) found = &requirement;
  }
  return found;
}

/// Directly, or through the other dependencies at hand.
bool is_required(const Subject& wheel, const wheel::Facts& dependency) {
  std::vector<pep::Requirement> wanted = wheel.requirements;
  std::vector<const wheel::Facts*> reached;
  for (size_t next = 0; next < wanted.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
    for (const wheel::Facts* other : wheel.dependencies) {
      if (contains(reached, other) || other->name->project() != wanted[next].name ||
          !wanted[next].versions.allows(other->name->version))
        continue;
      reached.push_back(other);
      append(wanted, wheel.requirements_that_apply(*other->metadata));
    }
  }
  return contains(reached, &dependency);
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

Provisioner from_host(const Subject& wheel, const std::string& name) {
  std::string where = "the host, by --external";
  if (wheel.policy.platforms.host_provides(name, wheel.view.libc())) where = "the host, by policy";
  if (wheel.policy.vendors.is(policy::Role::Driver, name)) where = "the host's GPU driver";
  if (wheel.policy.vendors.is(policy::Role::Interpreter, name))
    where = "the host's Python, if it has a shared library";
  return {.kind = Kind::Host, .where = where};
}

Provisioner from_installed(const Subject& wheel, const elf::Link& link, const elf::Object& library) {
  const std::string path = wheel::shown_path(library.path);
  if (const wheel::Facts& owner = wheel.site.wheel_at(library.path);
      &owner != &wheel.facts && !is_required(wheel, owner)) {
    return {.kind = Kind::Undeclared,
            .where = fmt("{} of {} {}", path, owner.name->project(), owner.name->version_text),
            .hint = fmt("require a range of {} that includes this version", owner.name->project())};
  }
  if (link.route != Route::Missing)
    return {.kind = Kind::Wheel, .where = fmt("{}, {}", path, describe(link.route))};
  return {.kind = Kind::Unreachable,
          .where = path,
          .hint = "add the RPATH entry " + wheel::origin_entry(link.from.path, folder_of(library.path))};
}

Provisioner from_vendor(const Subject& wheel, const elf::Link& link, const policy::Runtime& runtime) {
  Provisioner best;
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
      if (best.kind == Kind::Nobody) best = {.kind = Kind::Extra, .where = where};
    } else if (on_path) {
      return {.kind = Kind::Wheel, .where = where + ", by the search path"};
    } else {
      best = {.kind = Kind::Unreachable,
              .where = where,
              .hint = "add the RPATH entry " +
                      wheel::origin_entry(link.from.path, wheel::installed_path(home.folder))};
    }
  }
  if (best.kind == Kind::Nobody && expected.size() + possible.size() > 0) {
    best.hint = fmt("add {} to the dependencies, or bundle the library",
                    join(expected.empty() ? possible : expected, " or "));
  }
  return best;
}

}  // namespace

Provisioner provider_of(const Subject& wheel, const elf::Link& link) {
  if (link.route == Route::Provided) return from_host(wheel, link.name);
  if (link.route != Route::Missing) return from_installed(wheel, link, link.to);
  // A name with a folder in it is opened as it stands, whatever else is installed.
  if (link.name.contains('/'))
    return {.hint = "give the library a SONAME and link again, or run `wheelsmith repair`"};
  if (const auto elsewhere = wheel.site.find_by_name(link.name, link.from))
    return from_installed(wheel, link, *elsewhere);
  if (wheel.policy.vendors.is_plug_in(link.from.path)) {
    return {.kind = Kind::PlugIn, .where = "the host, if this plug-in is to be used"};
  }
  const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(link.name);
  return runtime ? from_vendor(wheel, link, *runtime) : Provisioner();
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
