#include "recipe/output.hpp"

#include <array>

#include "base/format.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"

namespace wheelsmith::recipe {

using pep::LocalVersion;

std::string_view name_of(Output::Kind kind) {
  return std::array{"whole", "slim", "libraries", "variant", "sdist"}.at(static_cast<size_t>(kind));
}

Output Output::of(const Cell& cell, Kind kind, const std::optional<policy::Arch>& slimmed_for) {
  Output output = {.kind = kind,
                   .cells = {&cell},
                   .variant = cell.variant,
                   .nightly_local_version = cell.nightly_local_version};
  if (!slimmed_for) return output;
  if (kind == Kind::Whole) output.kind = Kind::Slim;
  output.slimmed_for = slimmed_for->label;
  output.variant.name += "-" + slimmed_for->label;
  output.variant.targets = slimmed_for->targets;
  const Strings packages = mapped(cell.against, &Against::package);
  for (std::string* text :
       {&output.variant.local_version, &output.variant.channel, &output.nightly_local_version})
    *text = LocalVersion(*text).with_targets(slimmed_for->label, packages).text();
  return output;
}

std::string Output::id_in(const Cell& other, Kind other_kind) const {
  if (other_kind == Kind::Sdist) return std::string(name_of(other_kind));
  // The Pythons of a variant share its libraries.
  std::string id = other_kind == Kind::Libraries ? other.pinned_variant() : other.build_name();
  if (!slimmed_for.empty()) id += "/" + slimmed_for;
  if (other_kind == Kind::Libraries || other_kind == Kind::Variant) id += fmt("/{}", name_of(other_kind));
  return id;
}

std::string Output::project() const {
  const std::string name = pep::canonical_name(kind == Kind::Sdist ? cell().project : cell().wheel_project());
  return kind == Kind::Libraries && !name.empty() ? pep::WheelName::libraries_project_of(name) : name;
}

bool Output::has_local_version_of(const pep::WheelName& name) const {
  return has_local_version(name, variant.local_version, nightly_local_version);
}

std::vector<Output> outputs_of(const Cell& cell, const policy::Gpus& gpus) {
  std::vector<Output> plain = {Output::of(cell, Output::Kind::Whole, std::nullopt)};
  for (const policy::Arch& arch : archs_to_slim_for(cell, gpus))
    plain.push_back(Output::of(cell, Output::Kind::Slim, arch));
  std::vector<Output> libraries;
  for (Output& output : plain) {
    // A pin without a local version would also match the slimmed variants' libraries, in the same index.
    const bool stays_whole =
        cell.outputs.variants && plain.size() > 1 && output.variant.local_version.empty();
    if (!cell.outputs.split || stays_whole) continue;
    libraries.emplace_back(output).kind = Output::Kind::Libraries;
    output.needs = {libraries.back().id()};
  }
  std::vector<Output> all = plain;
  append(all, libraries);
  for (const Output& output : plain) {
    // Beside slimmed variants, installers could choose the whole wheel in their place.
    if (cell.outputs.variants && (plain.size() == 1 || output.kind == Output::Kind::Slim))
      all.emplace_back(output).kind = Output::Kind::Variant;
  }
  return all;
}

std::vector<Output> outputs_of(const std::vector<Cell>& cells, const policy::Gpus& gpus) {
  std::vector<Output> all;
  std::map<std::string, size_t> places;
  for (const Cell& cell : cells) {
    for (Output& output : outputs_of(cell, gpus)) {
      const auto [place, is_new] = places.try_emplace(output.id(), all.size());
      if (is_new) {
        all.push_back(std::move(output));
      } else {
        all[place->second].cells.push_back(&cell);
      }
    }
  }
  if (const Cell* cell = find_by(cells, [](const Cell& it) { return it.outputs.sdist; }, true))
    all.push_back(Output::of(*cell, Output::Kind::Sdist, std::nullopt));
  return all;
}

bool has_code_for(const Variant& variant, const policy::Arch& arch, const policy::Gpus& gpus) {
  const auto images = mapped(variant.targets, [](const gpu::Target& target) {
    return gpu::Image{.target = target, .is_ptx = target.with_ptx};
  });
  return std::ranges::none_of(arch.targets,
                              [&](const gpu::Target& gpu) { return gpus.images_for(images, {gpu}).empty(); });
}

std::vector<policy::Arch> archs_to_slim_for(const Cell& cell, const policy::Gpus& gpus) {
  std::vector<policy::Arch> archs = cell.outputs.slim;
  std::erase_if(archs, [&](const policy::Arch& arch) {
    return !has_code_for(cell.variant, arch, gpus) ||
           std::ranges::is_permutation(arch.targets, cell.variant.targets);
  });
  return archs;
}

bool has_local_version(const pep::WheelName& name, const std::string& local_version,
                       const std::string& nightly_pattern) {
  const LocalVersion local = name.local();
  if (local.text() == local_version) return true;
  if (nightly_pattern == local_version) return false;
  const std::string date = name.version.nightly_date();
  return !date.empty() && LocalVersion::parse(replace_all(nightly_pattern, "{date}", date)) == local;
}

bool installs_on(const pep::WheelName& name, const Cell& cell) {
  const auto is_for_glibc = [](const std::string& tag) {
    return tag == "any" || tag.starts_with("manylinux") || tag.starts_with("linux_");
  };
  return name.serves(cell.python) && name.is_for_machine(cell.variant.machine) &&
         std::ranges::any_of(name.platforms, is_for_glibc);
}

}  // namespace wheelsmith::recipe
