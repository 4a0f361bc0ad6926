#pragma once

#include "toolchain/provisioner.hpp"

namespace wheelsmith::toolchain {

/// As Fetcher::fetch, over HTTP or, for a source distribution, through pip.
fs::path fetch(const recipe::Download& download, const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
