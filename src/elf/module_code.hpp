#pragma once

#include "elf/disassembler.hpp"

// Finds the code that Python runs when it imports an x86_64 extension module.
namespace wheelsmith::elf {

/// Returns the address after the function that starts at `start`, by the file's unwinding tables. It is empty
/// if they do not have that function.
std::optional<std::uint64_t> end_of_function(const LoadedImage& image, std::uint64_t start);

/// Returns the Py_mod_exec functions of the definition that an init function hands to Python. Slots that are
/// filled in at run time are not found.
std::vector<std::uint64_t> exec_functions(const LoadedImage& image, Disassembler& code, std::uint64_t init);

}  // namespace wheelsmith::elf
