#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wheelsmith::gpu {

/// A kernel as it was compiled for one target.
struct KernelCode {
  std::uint64_t bytes = 0;
  std::uint32_t registers = 0;  ///< For each thread. For AMD, these are the vector registers.
  std::uint32_t stack = 0;      ///< The bytes of spills and local arrays, for each thread.
  std::uint32_t shared = 0;     ///< The bytes of static shared memory, for each block.
  /// Only AMD's compiler says how many vector registers it spilled.
  std::uint32_t spilled_registers = 0;
  /// A hash of its instructions, its launch settings, and the functions and data that it refers to, wherever
  /// they lie in their file.
  std::uint64_t digest = 0;

  auto operator<=>(const KernelCode&) const = default;
};

struct Kernel {
  std::string symbol;  ///< As `stable_symbol` gives it.
  KernelCode code;
};

/// Reads a cubin or an AMD code object. Throws Error if it is malformed.
std::vector<Kernel> read_kernels(std::string_view code_object);

/// Compilers make the name of a private kernel unique with the name or hash of its source file. This takes
/// that part out, so that the kernel has the same name in every build.
std::string stable_symbol(std::string_view symbol);
/// Returns the demangled name.
std::string kernel_name(std::string_view symbol);
/// Returns the name without template arguments and parameters, which the instances of a template share.
std::string template_name(std::string_view symbol);

}  // namespace wheelsmith::gpu
