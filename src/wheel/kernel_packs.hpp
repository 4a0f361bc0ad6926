#pragma once

#include "wheel/facts.hpp"

namespace wheelsmith::wheel {

/// Sets the device code of each split library to what its kernel packs in the same wheel hold.
void add_code_of_kernel_packs(const sys::File& file, Facts& facts);

}  // namespace wheelsmith::wheel
