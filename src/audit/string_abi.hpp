#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "elf/loader.hpp"

// libstdc++ has two layouts of std::string, chosen by _GLIBCXX_USE_CXX11_ABI. They differ in their mangled
// names.
namespace wheelsmith::audit {

enum class StringAbi : std::uint8_t { None, Old, New };

/// Tells the ABI from the members of std::string that a binary takes from libstdc++.
StringAbi string_abi_of(const elf::Summary& binary);

/// Returns the demangled name, spelt the same for both ABIs.
std::string without_string_abi(std::string_view symbol);

/// Returns the symbols that a file needs and that its library has only for the other ABI.
Strings only_for_other_abi(const elf::Link& link);

}  // namespace wheelsmith::audit
