#include "audit/cxx_leaks.hpp"

#include "audit/demangle.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::audit {

namespace {

using policy::Role;

/// Any library may have its own instance of a template, and -flto makes such symbols strong.
bool is_template_instance(std::string_view symbol) {
  // These stand for std::string and the stream classes, which the demangler may print without arguments.
  if (matches_any({"_ZNS[sdio]*", "_ZNKS[sdio]*", "_ZT?S[sdio]*"}, symbol)) return true;
  const std::string name =
      replace_all(replace_all(elf::demangled(symbol), "operator<<", ""), "operator<", "");
  return split_once(name, "(").first.contains('<');
}

}  // namespace

CxxLeak CxxLeak::of(const Subject& wheel, const elf::Object& binary) {
  const policy::Vendors& vendors = wheel.policy.vendors;
  // A program has the process to itself, and its copy relocations look like definitions.
  if (vendors.is(Role::CxxRuntime, binary.path) || binary.elf->is_program()) return {};
  CxxLeak leak;
  for (const elf::Symbol& symbol : binary.elf->symbols) {
    if (symbol.is_exported() && symbol.binding == STB_GLOBAL && wheel.policy.is_libstdcxx_own(symbol.name) &&
        !is_template_instance(symbol.name)) {
      leak.symbols.emplace_back(symbol.name);
    }
  }
  leak.is_harmless = std::ranges::all_of(
      leak.symbols, [&](const std::string& name) { return vendors.is(Role::CxxShim, elf::demangled(name)); });
  return leak;
}

}  // namespace wheelsmith::audit
