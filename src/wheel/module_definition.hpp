#pragma once

#include "elf/disassembler.hpp"

namespace wheelsmith::wheel {

/// Whether a module for free-threaded Python is sure to turn the GIL on. A module whose definition is
/// completed at run time cannot be judged, and gives false.
bool never_releases_gil(const elf::LoadedImage& image, elf::Disassembler& code);

}  // namespace wheelsmith::wheel
