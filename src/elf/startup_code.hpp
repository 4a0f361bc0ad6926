#pragma once

#include <string>

#include "elf/disassembler.hpp"

namespace wheelsmith::elf {

/// What a file's constructors and its modules' init functions do on every CPU.
///
/// Any conditional branch may depend on a test of the CPU, so only the instructions that run whichever way
/// the branches go are looked at.
struct StartupCode {
  /// Such as "vmovdqa at 0x14ffdf, from a constructor"; empty if there is none.
  std::string avx_instruction;
  /// Whether a constructor leaves the CPU flushing subnormal numbers to zero.
  bool flushes_to_zero = false;

  static StartupCode read(const LoadedImage& image, Disassembler& code);
};

}  // namespace wheelsmith::elf
