#pragma once

#include "pipeline/cell_setup.hpp"

namespace wheelsmith::pipeline {

/// Throws only Interrupted.
CellResult run_cell(const recipe::Cell& cell, Shared& shared, unsigned jobs);

}  // namespace wheelsmith::pipeline
