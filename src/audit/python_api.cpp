#include "audit/python_api.hpp"

namespace wheelsmith::audit {
namespace {

bool is_exported_by_a_library(const Subject& wheel, std::string_view name) {
  return std::ranges::any_of(wheel.site.objects(), [&](const elf::Object& object) {
    return std::ranges::any_of(object.elf->symbols, [&](const elf::Symbol& symbol) {
      return symbol.defined && symbol.name == name;
    });
  });
}

}  // namespace

std::vector<PythonImport> python_imports_of(const Subject& wheel, const wheel::Member& member) {
  Strings names = member.foreign ? member.foreign->python_imports : Strings();
  if (member.is_host_binary() && wheel.view.machine) {
    for (const elf::Symbol& symbol : member.elf->symbols) {
      const bool is_pythons = symbol.name.starts_with("Py") || symbol.name.starts_with("_Py");
      if (is_pythons && !symbol.defined && symbol.binding != STB_WEAK) names.emplace_back(symbol.name);
    }
  }
  std::vector<PythonImport> imports;
  for (const std::string& name : names) {
    const auto since = pep::Python::parse(wheel.policy.stable_abi.note_on(name));
    if (since || !is_exported_by_a_library(wheel, name))
      imports.push_back({.symbol = name, .stable_since = since});
  }
  std::ranges::sort(imports, {}, &PythonImport::symbol);
  return imports;
}

}  // namespace wheelsmith::audit
