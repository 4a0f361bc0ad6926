#include "base/scanner.hpp"
#include "base/text.hpp"
#include "elf/demangle.hpp"
#include "gpu/kernel.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr std::string_view anonymous_namespace = "_GLOBAL__N_";
constexpr std::string_view internal_namespace = "_INTERNAL_";

/// In a mangled name, each identifier follows its length. This replaces those that start with `prefix`.
void replace_identifiers(std::string& symbol, std::string_view prefix, const std::string& replacement) {
  // The identifier before it may end in a digit, which would make the length absurd.
  constexpr std::uint64_t longest = 199;
  for (size_t at = symbol.find(prefix); at != std::string::npos; at = symbol.find(prefix, at + 1)) {
    for (size_t digits = std::min<size_t>(at, 3); digits >= 2; --digits) {
      const size_t start = at - digits;
      const auto length = parse_number(std::string_view(symbol).substr(start, digits));
      if (!length || symbol[start] == '0' || *length < prefix.size() ||
          *length > std::min<std::uint64_t>(longest, symbol.size() - at))
        continue;
      symbol.replace(start, digits + *length, std::to_string(replacement.size()) + replacement);
      at = start + digits;
      break;
    }
  }
}

}  // namespace

std::string stable_symbol(std::string_view symbol) {
  // With -rdc, nvcc writes __nv_static_LENGTH_FILE_SYMBOL.
  if (Scanner in(symbol); in.accept("__nv_static_")) {
    in.take(parse_number(in.take_while(is_digit)).value_or(symbol.size()) + 1);
    if (in.accept("_")) symbol = in.rest();
  }
  // With -fgpu-rdc, clang appends a hash of the source file.
  for (const std::string_view mark : {".intern.", "__intern__"}) {
    const auto [name, hash] = split_once(symbol, mark);
    if (!hash.empty() && is_hexadecimal(hash)) symbol = name;
  }
  std::string stable(symbol);
  if (!stable.starts_with("_Z")) return stable;
  replace_identifiers(stable, anonymous_namespace, "_GLOBAL__N_1");
  replace_identifiers(stable, internal_namespace, std::string(internal_namespace));
  return stable;
}

std::string kernel_name(std::string_view symbol) {
  return replace_all(elf::demangled(symbol), "_INTERNAL_::", "");
}

std::string template_name(std::string_view symbol) {
  Scanner in(symbol);
  if (!in.accept("_Z")) return std::string(symbol);
  const bool is_nested = in.accept("N");
  Strings parts;
  do {
    in.accept("L");
    const std::string_view part = in.take(parse_number(in.take_while(is_digit)).value_or(0));
    if (part.empty()) break;
    if (part != internal_namespace)
      parts.emplace_back(part.starts_with(anonymous_namespace) ? "(anonymous namespace)" : part);
  } while (is_nested);
  return parts.empty() ? kernel_name(symbol) : join(parts, "::");
}

}  // namespace wheelsmith::gpu
