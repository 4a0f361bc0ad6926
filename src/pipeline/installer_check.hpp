#pragma once

#include "store/manifest.hpp"
#include "testing/request.hpp"
#include "testing/result.hpp"

// The installers are asked for the project by name, as a user would ask, and never for a file's address. If
// only pip has a mirror, uv gets that too. Wheel variants are not checked in this way.
namespace wheelsmith::pipeline {

/// Adds two checks to a wheel's result: that pip and uv, each in an empty environment and with these
/// arguments, install this very wheel, and frameworks that were built for its toolkit. `place` completes
/// their ids. Throws Error if the machine or the network keeps them from trying.
void check_installers(const Strings& arguments, const std::string& place, const testing::Request& request,
                      const toolchain::Provisioner& provisioner, sys::File& log, testing::Result& result);

}  // namespace wheelsmith::pipeline
