#include "recipe/slimmed.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "recipe/variants.hpp"

namespace wheelsmith::recipe {

std::string slimmed_label(const std::string& label, const policy::Arch& arch, const Strings& packages) {
  size_t pins = label.size();
  for (const std::string& package : packages) {
    const std::string start = Against{.package = package}.label();
    const size_t at = label.find(start);
    if (at != std::string::npos && matches("[0-9]*", label.substr(at + start.size())))
      pins = std::min(pins, at);
  }
  Strings parts = pins == 0 ? Strings() : split(label.substr(0, pins), '.');
  const auto names_targets = [](const std::string& part) {
    return matches_any({"gfx[0-9]*", "sm[0-9]*", "*xnack", "*sramecc", "all", "dgpu", "dcgpu"}, part);
  };
  const auto place = std::ranges::find_if(parts, names_targets) - parts.begin();
  std::erase_if(parts, names_targets);
  parts.insert(parts.begin() + place, local_part(arch.label));
  return join(parts, ".") + label.substr(pins);
}

Variant slimmed_variant(Variant variant, const policy::Arch& arch, const Strings& packages) {
  variant.name = arch.family == gpu::Family::Rocm || variant.name.empty()
                     ? arch.label
                     : std::string(split_once(variant.name, "-sm_").first) + "-" + arch.label;
  variant.family = arch.family;
  variant.targets = arch.targets;
  variant.local_version = slimmed_label(variant.local_version, arch, packages);
  variant.channel = slimmed_label(variant.channel, arch, packages);
  return variant;
}

Cell slimmed_cell(Cell cell, const policy::Arch& arch) {
  const Strings packages = mapped(cell.against, &Against::package);
  const std::string rest_of_id = cell.id.substr(cell.variant.name.size());
  cell.variant = slimmed_variant(cell.variant, arch, packages);
  cell.id = cell.variant.name + rest_of_id;
  cell.nightly_local_version = slimmed_label(cell.nightly_local_version, arch, packages);
  cell.outputs.slim.clear();
  cell.is_slimmed = true;
  return cell;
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

std::vector<Cell> with_slimmed_cells(std::vector<Cell> cells, const policy::Gpus& gpus) {
  std::vector<Cell> slimmed;
  for (Cell& cell : cells) {
    const std::vector<policy::Arch> archs = archs_to_slim_for(cell, gpus);
    for (const policy::Arch& arch : archs) slimmed.push_back(slimmed_cell(cell, arch));
    if (!archs.empty()) cell.outputs.variants = false;
  }
  append(cells, slimmed);
  return cells;
}

}  // namespace wheelsmith::recipe
