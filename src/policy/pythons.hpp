#pragma once

#include <vector>

#include "pep/python.hpp"
#include "policy/config.hpp"

namespace wheelsmith::policy {

/// The Pythons that wheels can be built for, from configs/toolchains.toml.
inline std::vector<pep::Python> known_pythons(const Config& config) {
  return pep::parse_pythons(config.toml("toolchains.toml")["python"]["versions"].texts());
}

}  // namespace wheelsmith::policy
