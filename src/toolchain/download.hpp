#pragma once

#include "toolchain/provider.hpp"

namespace wheelsmith::toolchain {

/// As Supply::fetch, over HTTP or, for a source distribution, through pip.
fs::path fetch(const recipe::Download& download, const Provider& provider);

}  // namespace wheelsmith::toolchain
