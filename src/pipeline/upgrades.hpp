#pragma once

#include "pipeline/gate.hpp"
#include "publish/destination.hpp"

namespace wheelsmith::pipeline {

/// Pairs the files that are to go with the previous release in each of their channels, and sets
/// `facts.upgrades`. `listed` is what the destination has of their projects. An old wheel is downloaded into
/// `scratch_folder` only if the destination has not recorded its GPU code.
void find_upgrades(GateFacts& facts, const std::vector<publish::Listed>& listed,
                   publish::Destination& destination, const compare::Reader& reader,
                   const fs::path& scratch_folder);

}  // namespace wheelsmith::pipeline
