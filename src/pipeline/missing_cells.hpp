#pragma once

#include "base/progress.hpp"
#include "recipe/plan.hpp"

// An index that cannot be read never counts as empty. A missing page means a missing project only if the page
// above it is a list that lacks the project. A yanked wheel counts as present, since its name cannot be used
// again.
namespace wheelsmith::pipeline {

/// Takes out the cells whose wheels an index has already, and returns their ids. The index is a folder, a
/// bucket or the address of a simple index. Throws Error if it cannot be read.
Strings take_out_published(std::vector<recipe::Cell>& cells, const std::string& index,
                           const policy::Gpus& gpus, Progress& progress);

}  // namespace wheelsmith::pipeline
