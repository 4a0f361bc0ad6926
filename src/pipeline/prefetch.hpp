#pragma once

#include <thread>

#include "pipeline/cell_setup.hpp"

namespace wheelsmith::pipeline {

/// Gets the Pythons and build environments of cells that are waiting for another's compile, on a thread of
/// its own. `requirements` are that compile's steps. It reports no failure: the cell meets it again, and says
/// so.
std::jthread prefetch(std::vector<const recipe::Cell*> cells, std::vector<Strings> requirements,
                      Shared& shared);

}  // namespace wheelsmith::pipeline
