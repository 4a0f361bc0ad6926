#include "pipeline/base_wheels.hpp"

#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/name.hpp"
#include "recipe/output.hpp"
#include "store/identity.hpp"
#include "sys/extract.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/host.hpp"
#include "toolchain/pip.hpp"

namespace wheelsmith::pipeline {
namespace {

pep::WheelName name_of(const fs::path& wheel) { return pep::WheelName::parse(wheel.filename().native()); }

/// Returns the project that a wheel was built from, which a variant may have renamed.
std::string source_project_of(const fs::path& wheel) {
  const store::Identity file = store::Identity::of(name_of(wheel), store::read_manifest(wheel));
  if (file.built_from.empty() || file.is_retagged) return file.name.project();
  return file.kind == recipe::Output::Kind::Libraries ? pep::WheelName::libraries_project_of(file.built_from)
                                                      : file.built_from;
}

/// How well a wheel suits a cell, the best first.
enum class Fit : std::uint8_t { Cell, Variant, AnyVariant };

std::optional<Fit> fit_of(const fs::path& wheel, const std::string& project, const recipe::Cell& cell) {
  const pep::WheelName name = name_of(wheel);
  if (!recipe::installs_on(name, cell)) return std::nullopt;
  // A name such as frame-cu13 stands for a variant, as a local version does.
  if (name.project() != project) {
    if (store::read_manifest(wheel).cell.variant == cell.variant.name) return Fit::Cell;
    return std::nullopt;
  }
  if (recipe::has_local_version(name, cell.variant.local_version, cell.nightly_local_version))
    return Fit::Cell;
  const auto without_pins = [&](const std::string& text) {
    return cell.pins_label.empty() ? text : replace_all(text, cell.pins_label, "");
  };
  const std::string of_variant = without_pins(cell.variant.local_version);
  if (recipe::has_local_version(name, of_variant, without_pins(cell.nightly_local_version)))
    return Fit::Variant;
  // The toolkit of an axis's package is checked once it is installed.
  if (name.local().empty() ||
      (of_variant.empty() && find_by(cell.against, &recipe::Against::package, project)))
    return Fit::AnyVariant;
  return std::nullopt;
}

/// `series` is empty for a project that is no axis. Returns nothing if no wheel fits.
std::optional<fs::path> wheel_for(const recipe::Cell& cell, const std::string& project,
                                  const std::string& series, const Paths& wheels) {
  std::map<Fit, Paths> by_fit;
  for (const fs::path& wheel : wheels) {
    if (!series.empty() && !is_of_series(name_of(wheel).version_text, series)) continue;
    if (const auto fit = fit_of(wheel, project, cell)) by_fit[*fit].push_back(wheel);
  }
  if (by_fit.empty()) return std::nullopt;
  const Paths& fitting = by_fit.begin()->second;
  if (fitting.size() > 1)
    fail("--with has several wheels of {} for {}: {} and {}", project, cell.id, fitting[0], fitting[1]);
  return sys::normal(fitting.front());
}

fs::path wheel_to_build_on(const recipe::Cell& cell, const std::string& project, const std::string& series,
                           const Paths& wheels) {
  if (const auto found = wheel_for(cell, project, series, wheels)) return *found;
  const Strings names = mapped(wheels, [](const fs::path& wheel) { return wheel.filename().native(); });
  fail("--with has no wheel of {} for {}, only {}", trim(project + " " + series), cell.id,
       abridged(names, 3));
}

void require(const pep::WheelName& base, const recipe::Against* axis, Strings& requirements) {
  if (!axis || !axis->is_stable()) {
    // With the local part, which is all that tells one GPU family, and on some patterns one night, from
    // another.
    requirements.push_back(fmt("{}=={}", base.project(), base.version_text));
  } else if (base.version < pep::Version::parse(axis->floor)) {
    // A package that was built from its repository is a pre-release of its series.
    std::ranges::replace(requirements, axis->wheel_requirement(),
                         fmt("{}>={}", axis->package, base.version.without_local().text()));
  }
}

}  // namespace

void ChosenWheels::add(const fs::path& wheel, const std::string& sha256) {
  files.push_back(wheel);
  identities.push_back(Value::table({{"file", wheel.filename().native()}, {"sha256", sha256}}));
}

std::optional<fs::path> given_release(const Paths& given, const recipe::Cell& cell,
                                      const std::string& package, const std::string& series) {
  Paths wheels = given;
  std::erase_if(wheels, [&](const fs::path& wheel) { return source_project_of(wheel) != package; });
  return wheel_for(cell, package, series, wheels);
}

BaseWheels build_on(const Paths& given, recipe::Cell& cell, toolchain::CellTools& tools,
                    const store::Cache& cache) {
  std::map<std::string, Paths> by_project;
  for (const fs::path& wheel : given) by_project[source_project_of(wheel)].push_back(wheel);
  by_project.erase(pep::canonical_name(cell.project));  // The folder may be this build's output too.
  BaseWheels chosen;
  for (const auto& [project, wheels] : by_project) {
    const recipe::Against* axis = find_by(cell.against, &recipe::Against::package, project);
    const fs::path wheel = wheel_to_build_on(cell, project, axis ? axis->built_against() : "", wheels);
    const std::string sha256 = sys::sha256_of_file(wheel);
    chosen.built_on.add(wheel, sha256);
    if (const auto tested = wheel_for(cell, project, axis ? axis->version : "", wheels))
      chosen.tested_with.add(*tested, *tested == wheel ? sha256 : sys::sha256_of_file(*tested));
    tools.environment["WHEELSMITH_WITH_" + upper(pep::escaped_name(project))] =
        cache.ensure("unpacked/" + sha256,
                     [&](const fs::path& folder) { sys::extract(wheel, folder, wheel.filename().native()); });
    const std::string published_as = name_of(wheel).project();
    if (published_as != project) chosen.names[project] = published_as;
    require(name_of(wheel), axis, cell.repair.requirements);
    if (cell.variant.machine == sys::host_machine())
      cell.build.requirements.push_back(fmt("{}#sha256={}", toolchain::requirement_of_file(wheel), sha256));
  }
  return chosen;
}

}  // namespace wheelsmith::pipeline
