#include "audit/requirements.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check_binary(const Subject& wheel, const elf::Object& binary, const policy::Runtime& runtime,
                  Observations& found) {
  pep::Version needed;
  std::string_view newest;
  for (const elf::Symbol& symbol : binary.elf->symbols) {
    auto release =
        symbol.is_required() ? runtime.first_release_with(symbol.name) : std::vector<std::uint64_t>();
    if (release <= needed.release) continue;
    needed.release = std::move(release);
    newest = symbol.name;
  }
  const auto has_own_copy = [&](const elf::Object& other) {
    return wheel.policy.vendors.runtime_of(other.path) == &runtime;
  };
  if (newest.empty() || std::ranges::any_of(wheel.view.binaries, has_own_copy)) return;
  const auto installs_it = [&](const pep::Requirement& requirement) {
    return std::ranges::any_of(runtime.wheels, [&](const policy::Runtime::Wheel& home) {
      return (home.toolkit.empty() || home.toolkit == std::to_string(needed.release[0])) &&
             runtime.is_installed_by(home, requirement);
    });
  };
  const AdmittedReleases admitted(wheel, installs_it);
  std::vector<pep::Version> samples = admitted.samples();
  std::erase_if(samples, [&](const pep::Version& it) {
    return it.release[0] < needed.release[0] && runtime.follows_toolkit;
  });
  if (!admitted.is_named() || samples.empty() || samples.front().base() >= needed) return;
  const bool may_be_raised =
      samples.back().base() >= needed && runtime.follows_toolkit &&
      std::ranges::any_of(uninspected_requirements(wheel), [&](const pep::Requirement* other) {
        const policy::Runtime* its = runtime_named_by(wheel, *other);
        return its && !installs_it(*other) && !its->libraries.empty();
      });
  found.add_at(binary.path, "the wheel requires {}, but needs ", admitted.text())
      .listing({std::string(newest)})
      .with_detail(fmt("added in {} {}", runtime.name, needed.text()))
      .with_hint(fmt("require {} or later", needed.text()))
      .warning_if(may_be_raised || wheel.is_optional(binary.path));
}

void check(const Subject& wheel, Observations& found) {
  for (const policy::Runtime& runtime : wheel.policy.vendors.runtimes()) {
    if (runtime.numbered_symbols.empty() && runtime.symbol_releases.empty()) continue;
    for (const elf::Object& binary : wheel.view.binaries) check_binary(wheel, binary, runtime, found);
  }
}

const Registered registered({
    .id = "metadata/floor-too-low",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Metadata, Part::Archive},
    .finds = "A binary needs a symbol of torch or nvJitLink that the lowest allowed release lacks. It is a "
             "warning if an uninspected dependency may raise that bound.",
    .why = "With the older release, the import fails with 'undefined symbol'.",
    .fix = "raise the requirement's lower bound",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
