#include "elf/demangle.hpp"

#include <cxxabi.h>

#include <memory>

namespace wheelsmith::elf {

std::string demangled(std::string_view symbol) {
  constexpr size_t longest = 1024;  // The demangler recurses, and the name is foreign.
  std::string name(symbol);
  if (!name.starts_with("_Z") || name.size() > longest) return name;
  const std::unique_ptr<char, decltype(&std::free)> result(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return result ? result.get() : name;
}

}  // namespace wheelsmith::elf
