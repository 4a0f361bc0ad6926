#include "audit/requirements.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check_framework(const Subject& wheel, const policy::Runtime& framework, Observations& found) {
  const AdmittedReleases admitted(wheel, framework.wheels.at(0).package);
  if (!admitted.is_named()) return;
  std::set<std::vector<std::uint64_t>> series;
  for (pep::Version version : admitted.samples()) {
    version.release.resize(2);
    series.insert(version.release);
  }
  for (const auto& [path, elf] : series.size() > 1 ? wheel.view.binaries : std::vector<elf::Object>()) {
    if (std::ranges::any_of(elf->symbols, [&](const elf::Symbol& symbol) {
          return symbol.is_required() && framework.is_unstable(symbol.name);
        }))
      found.add_at(path, "it uses {}'s C++ interface, but the wheel requires {}", framework.name,
                   admitted.text());
  }
}

void check(const Subject& wheel, Observations& found) {
  for (const policy::Runtime& runtime : wheel.policy.vendors.runtimes()) {
    if (!runtime.unstable_symbols.empty() && !runtime.wheels.empty()) check_framework(wheel, runtime, found);
  }
}

const Registered registered({
    .id = "metadata/framework-unpinned",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Metadata, Part::Archive},
    .finds =
        "A binary uses torch's unstable C++ interface, but the wheel admits several minor releases of torch.",
    .why = "With another release, the import can fail or crash.",
    .fix = "require the release that it was built against, as [matrix.against] does",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
