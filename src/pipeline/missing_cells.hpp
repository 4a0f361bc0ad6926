#pragma once

#include "base/progress.hpp"
#include "recipe/plan.hpp"

namespace wheelsmith::pipeline {

/// Takes out the cells whose wheels an index has already, and returns their ids. The index is a folder, a
/// bucket or the address of a simple index. Throws Error if it cannot be read.
Strings take_out_published(std::vector<recipe::Cell>& cells, const std::string& index,
                           const policy::Gpus& gpus, Progress& progress);

}  // namespace wheelsmith::pipeline
