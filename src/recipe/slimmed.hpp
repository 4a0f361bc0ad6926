#pragma once

#include "recipe/cell.hpp"

// A slimmed wheel is named as if `build --arch` had compiled it for its targets.
namespace wheelsmith::recipe {

/// "cu130torch2.12" becomes "cu130.sm90torch2.12", and "gfx942.gfx950" becomes "gfx950". `packages` are those
/// that the label may name a release of.
std::string slimmed_label(const std::string& label, const policy::Arch& arch, const Strings& packages);
Variant slimmed_variant(Variant variant, const policy::Arch& arch, const Strings& packages);
Cell slimmed_cell(Cell cell, const policy::Arch& arch);

/// Whether a variant is compiled for each of those GPUs, or for an older one whose code they run.
bool has_code_for(const Variant& variant, const policy::Arch& arch, const policy::Gpus& gpus);
/// Those of `output.slim` that give the cell a further wheel.
std::vector<policy::Arch> archs_to_slim_for(const Cell& cell, const policy::Gpus& gpus);
/// The cells, and then one for each wheel that is slimmed from theirs. `outputs.variants` stays set only in
/// those whose wheel has a variant.
std::vector<Cell> with_slimmed_cells(std::vector<Cell> cells, const policy::Gpus& gpus);

}  // namespace wheelsmith::recipe
