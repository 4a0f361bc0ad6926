#include "store/identity.hpp"

#include "base/text.hpp"
#include "pep/name.hpp"

namespace wheelsmith::store {
namespace {

using recipe::Cell;
using recipe::Output;

std::optional<policy::Arch> slimmed_arch(const Identity& file, const policy::Gpus& gpus) {
  if (file.slimmed_for.empty()) return std::nullopt;
  return gpus.parse_archs({join(file.slimmed_for, "+")}).front();
}

bool was_compiled_as(const Identity& file, const Cell& cell) {
  return file.variant == cell.variant.name &&
         std::ranges::all_of(cell.against, [&](const recipe::Against& against) {
           const auto recorded = file.against.find(against.package);
           return against.is_stable() ||
                  (recorded != file.against.end() && recorded->second == against.version);
         });
}

std::optional<Output> output_in(const Cell& cell, const Identity& file, const policy::Gpus& gpus) {
  if (!file.variant.empty()) {
    if (!was_compiled_as(file, cell)) return std::nullopt;
    Output output = Output::of(cell, file.kind, slimmed_arch(file, gpus));
    // Another recipe may have a variant of the same name.
    const bool keeps_local_version = !file.is_retagged && !file.name.is_variant();
    if (keeps_local_version && !output.has_local_version_of(file.name)) return std::nullopt;
    return output;
  }
  // A wheel variant's label comes from its binaries, so no plan has its name.
  if (file.name.is_variant()) return std::nullopt;
  if (recipe::has_local_version(file.name, cell.variant.local_version, cell.nightly_local_version))
    return Output::of(cell, file.kind, std::nullopt);
  for (const policy::Arch& arch : recipe::archs_to_slim_for(cell, gpus)) {
    Output slimmed = Output::of(cell, file.kind, arch);
    if (slimmed.has_local_version_of(file.name)) return slimmed;
  }
  return std::nullopt;
}

/// Returns what the file would be among the cell's outputs, or nothing if it is of another project.
std::optional<Output::Kind> kind_by_name(const Identity& file, const Cell& cell) {
  const std::string project = pep::canonical_name(cell.wheel_project());
  // Shared libraries that have lost their manifest still have the name that the recipe gives them.
  if (file.name.is_of_shared_libraries() && file.project == pep::WheelName::libraries_project_of(project))
    return Output::Kind::Libraries;
  const bool was_renamed = file.is_retagged && file.built_from == pep::canonical_name(cell.project);
  return project.empty() || file.project == project || was_renamed ? std::optional(file.kind) : std::nullopt;
}

/// Returns false if the two are of different variants.
bool join_cells(std::optional<Output>& found, Output next) {
  if (!found) {
    found = std::move(next);
    return true;
  }
  found->cells.push_back(&next.cell());
  return found->cell().pinned_variant() == next.cell().pinned_variant();
}

}  // namespace

Identity Identity::of(const pep::WheelName& name, const Manifest& manifest) {
  Identity file = {.name = name,
                   .project = name.project(),
                   .channel = manifest.is_built() ? manifest.channel : name.local().channel(),
                   .variant = manifest.cell.variant,
                   .built_from = pep::canonical_name(manifest.cell.project),
                   .against = manifest.cell.against,
                   .slimmed_for = manifest.slimmed_for(),
                   .is_retagged = manifest.is_retagged()};
  if (name.is_sdist()) {
    file.kind = Output::Kind::Sdist;
  } else if (name.is_variant()) {
    file.kind = Output::Kind::Variant;
    file.channel.clear();
  } else if (name.is_of_shared_libraries() && !manifest.shared_libraries().empty()) {
    file.kind = Output::Kind::Libraries;
    file.project = pep::WheelName::project_split_into(file.project);
  } else if (!file.slimmed_for.empty()) {
    file.kind = Output::Kind::Slim;
  }
  return file;
}

std::optional<Output> identify(const Identity& file, const std::vector<Cell>& cells,
                               const policy::Gpus& gpus) {
  if (cells.empty()) return std::nullopt;
  if (file.kind == Output::Kind::Sdist) {
    const Output sdist = Output::of(cells.front(), file.kind, std::nullopt);
    return contains(Strings{"", file.project}, sdist.project()) ? std::optional(sdist) : std::nullopt;
  }
  Identity known = file;
  // A pure wheel has one name on every machine, and is the output of each.
  const bool is_pure = file.name.platforms == Strings{"any"};
  if (is_pure && file.kind == Output::Kind::Whole && !file.is_retagged) known.variant.clear();
  std::optional<Output> found;
  const std::vector<pep::Python> pythons = file.name.pythons();
  for (const Cell& cell : cells) {
    if (!known.variant.empty() && known.variant != cell.variant.name) continue;
    if (!contains(pythons, cell.python)) continue;
    const std::optional<Output::Kind> kind = kind_by_name(file, cell);
    if (!kind) continue;
    known.kind = *kind;
    std::optional<Output> output = output_in(cell, known, gpus);
    if (!output || !recipe::installs_on(file.name, cell)) continue;
    const bool is_same_machine = found && found->cell().variant.machine == cell.variant.machine;
    if (!join_cells(found, std::move(*output)) && is_same_machine) return std::nullopt;
  }
  return found;
}

std::optional<Output> adopt(const Identity& file, const std::vector<Cell>& cells, const policy::Gpus& gpus) {
  std::optional<Output> found;
  for (const Cell& cell : cells) {
    const bool fits = file.name.is_sdist() ||
                      (file.name.serves(cell.python) && file.name.is_for_machine(cell.variant.machine));
    if (fits && !join_cells(found, Output::of(cell, file.kind, slimmed_arch(file, gpus))))
      return std::nullopt;
  }
  return found;
}

}  // namespace wheelsmith::store
