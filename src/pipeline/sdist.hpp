#pragma once

#include "pipeline/build.hpp"

namespace wheelsmith::pipeline {

struct SdistResult {
  fs::path sdist;     ///< In the output folder.
  std::string cell;   ///< Whose settings built a wheel from it.
  std::string wheel;  ///< The name of that wheel, which is not kept.
  Strings warnings;
};

/// Has the backend make the source distribution, audits it, and builds a wheel from it and nothing else.
/// Throws Rejected if any of that fails, and then delivers nothing.
SdistResult make_sdist(const Request& request, const toolchain::Provisioner& provisioner);

}  // namespace wheelsmith::pipeline
