#pragma once

#include "toolchain/provisioner.hpp"

namespace wheelsmith::toolchain {

/// As Fetcher::fetch, with the client that the download names.
fs::path fetch(const recipe::Download& download, const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
