#pragma once

#include <string>

#include "elf/disassembler.hpp"

namespace wheelsmith::elf {

/// What a file's constructors, and its modules' init and exec functions, do on every CPU.
///
/// A conditional branch may depend on a test of the CPU, so only the instructions that run whichever way the
/// branches go are looked at. A module's own functions are mostly error checks, and get two more rules. A
/// branch on the result of Python's API is followed both ways. AVX anywhere in such a function shows that it
/// was compiled for AVX, unless the file asks the CPU what it has.
struct StartupCode {
  std::string avx_instruction;  ///< Such as "vmovdqa at 0x14ffdf". It is empty if there is none.
  std::string avx_origin;       ///< Such as "a constructor".
  /// Whether a constructor leaves the CPU flushing subnormal numbers to zero.
  bool flushes_to_zero = false;

  static StartupCode read(const LoadedImage& image, Disassembler& code);
};

}  // namespace wheelsmith::elf
