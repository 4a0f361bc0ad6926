#include "elf/demangle.hpp"

#include <algorithm>
#include <stdexcept>

// This is GCC's demangler, from its libiberty, which installs no header. abi::__cxa_demangle is the same
// code, but gives up at 1024 characters, which the kernels of template libraries pass, and cannot be stopped.
extern "C" int cplus_demangle_v3_callback(const char* mangled, int options,
                                          void (*write)(const char* text, size_t size, void* state),
                                          void* state);

namespace wheelsmith::elf {
namespace {

/// The demangler recurses, and keeps a table on the stack for each pair of a template and a reference.
bool is_safe_to_demangle(std::string_view symbol) {
  constexpr size_t longest = 12'000;
  constexpr size_t most_pairs = 30'000;
  size_t references = 0;
  for (size_t i = 1; i < symbol.size(); ++i) {
    if ((symbol[i - 1] == 'R' || symbol[i - 1] == 'O') && (symbol[i] == 'T' || symbol[i] == 'S'))
      ++references;
  }
  return symbol.size() <= longest &&
         references * static_cast<size_t>(std::ranges::count(symbol, 'I')) <= most_pairs;
}

/// A name can refer to its own parts, and so double in length with every few characters.
void append_demangled(const char* text, size_t size, void* state) {
  constexpr size_t longest = 1'000'000;
  if (static_cast<std::string*>(state)->append(text, size).size() > longest) throw std::length_error("name");
}

}  // namespace

std::string demangled(std::string_view symbol) {
  constexpr unsigned with_parameters = 1U;
  constexpr unsigned at_any_length = 1U << 18U;
  std::string name(symbol);
  if (!name.starts_with("_Z") || !is_safe_to_demangle(name)) return name;
  std::string result;
  try {
    const int options = with_parameters | at_any_length;
    return cplus_demangle_v3_callback(name.c_str(), options, append_demangled, &result) != 0 ? result : name;
  } catch (const std::length_error&) {
    return name;
  }
}

}  // namespace wheelsmith::elf
