#pragma once

#include "elf/startup_code.hpp"

namespace wheelsmith::wheel {

/// What a host binary's code and data show, beyond its tables.
struct CodeTraits {
  /// Whether a module looks for NumPy's C interface only where NumPy 1 had it, and through what code.
  enum class OldNumpy : std::uint8_t { No, ByHeaders, ByBindingLibrary };

  elf::StartupCode startup;
  /// Whether the module is sure to turn the GIL on. It is set only for modules with a free-threaded suffix.
  bool keeps_gil = false;
  OldNumpy old_numpy = OldNumpy::No;
  Strings texts;  ///< The `wanted_texts` that are among its constants.

  /// Throws Error if the file is malformed.
  static CodeTraits read(const ByteSource& file, const elf::Summary& summary, std::string_view member,
                         const Strings& wanted_texts = {});
};

/// Whether a file is named for an instruction set, so that its package chooses it after a test of the CPU.
bool is_named_for_a_cpu(std::string_view path);

}  // namespace wheelsmith::wheel
