#pragma once

#include "recipe/cell.hpp"
#include "toolchain/python.hpp"

namespace wheelsmith::toolchain {

/// Gets a native dependency from its provider. The tool's path is its prefix.
Tool find_dependency(const recipe::Dependency& dependency, const Interpreter& python,
                     const policy::LinuxTag& platform, const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
