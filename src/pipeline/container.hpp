#pragma once

#include <vector>

#include "pipeline/build.hpp"

namespace wheelsmith::pipeline {

struct Container {
  std::string image;
  /// What runs in it, but for the cell.
  Strings command;
  /// Files and folders that the command reads, besides those of the request and its cells.
  Paths inputs;
};

/// Like `build`, but each cell runs in a container, through podman or docker. This program and all that it
/// reads are mounted at their own paths, and only the output folder and a cache for that image can be
/// written.
std::vector<CellResult> build_in_containers(const Request& request, const Container& container,
                                            const store::Fetcher& fetcher);

}  // namespace wheelsmith::pipeline
