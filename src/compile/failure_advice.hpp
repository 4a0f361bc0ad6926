#pragma once

#include <string>
#include <string_view>

#include "recipe/cell.hpp"
#include "toolchain/gpu_toolkit.hpp"

namespace wheelsmith::compile {

/// What a failed build's output means for the recipe, starting on a new line. Empty if nothing is known.
std::string advice_on(std::string_view output, const recipe::Variant& variant,
                      const toolchain::GpuToolkit& toolkit, const policy::Config& config);

}  // namespace wheelsmith::compile
