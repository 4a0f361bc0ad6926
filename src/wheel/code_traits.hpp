#pragma once

#include "elf/startup_code.hpp"

namespace wheelsmith::wheel {

/// What a host binary's code and data show, beyond its tables.
struct CodeTraits {
  /// How it would find NumPy's C interface, if that is only in the way that NumPy 2 refuses.
  enum class OldNumpy : std::uint8_t { No, ByHeaders, ByBindingLibrary };

  elf::StartupCode startup;
  /// Whether it is plain that the module never says that it can do without the GIL. Only a module with a
  /// free-threaded suffix is asked.
  bool keeps_gil = false;
  OldNumpy old_numpy = OldNumpy::No;
  Strings texts;  ///< Those of `wanted_texts` that its constants hold.

  /// Throws Error if the file is malformed.
  static CodeTraits read(const ByteSource& file, const elf::Summary& summary, std::string_view member,
                         const Strings& wanted_texts = {});
};

/// Whether a file is named for an instruction set, so that its package chooses it after a test of the CPU.
bool is_named_for_a_cpu(std::string_view path);

}  // namespace wheelsmith::wheel
