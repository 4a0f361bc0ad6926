#pragma once

#include <string>

#include "recipe/cell.hpp"
#include "toolchain/provisioner.hpp"

namespace wheelsmith::compile {

struct Checkout {
  fs::path folder;  ///< In the cache, with submodules.
  std::string commit;
};

/// A tag or branch is looked up on each call, unless offline; then it means what it meant last time.
Checkout check_out(const recipe::Source& source, const toolchain::Provisioner& provisioner);

}  // namespace wheelsmith::compile
