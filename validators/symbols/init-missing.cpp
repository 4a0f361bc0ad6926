#include "audit/import_graph.hpp"
#include "audit/validator.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit::this_check {
namespace {

bool defines_init(const wheel::LoadScope& scope, const std::string& name) {
  // Python asks dlsym, which searches the module's libraries too. Names that are not ASCII are encoded.
  return std::ranges::any_of(name, [](char c) { return !is_word_character(c); }) ||
         std::ranges::any_of(scope.objects, [&](const elf::Object& object) {
           return object.elf->exported("PyInit_" + name) || object.elf->exported("PyModExport_" + name);
         });
}

void check(const Subject& wheel, Observations& found) {
  if (!wheel.link_model) return;
  for (const wheel::LoadScope& scope : wheel.link_model->scopes()) {
    const elf::Summary& file = *scope.root().elf;
    const std::string& member = wheel.member_name(scope.root());
    const std::string module = wheel::module_name(member);
    const std::string name = module.substr(module.rfind('.') + 1);
    if (module.empty() || file.is_program() || defines_init(scope, name)) continue;
    // A plain library may lie beside the Python file of the same name that opens it.
    const bool has_suffix = wheel::is_extension_module(member);
    const bool has_twin = wheel.facts.member(fmt("{}/{}.py", folder_of(member), name)) != nullptr;
    const auto use = has_suffix || !has_twin ? wheel.imports->use_of(member) : std::nullopt;
    const bool makes_module = file.imports("PyModuleDef_Init") || file.imports("PyModule_Create2");
    if (!use && !(has_suffix && makes_module)) continue;
    Strings others;
    for (const elf::Symbol& symbol : file.symbols) {
      if (symbol.is_exported() && symbol.name.starts_with("PyInit_")) others.emplace_back(symbol.name);
    }
    found.push_back(
        {.path = member,
         .message = fmt("it does not export PyInit_{}{}", name,
                        others.empty() ? "" : ", but " + abridged(others, 2)),
         .severity = warning_if(use ? use == wheel::ImportStatement::When::Guarded : !others.empty())});
  }
}

const Registered registered({
    .id = "symbols/init-missing",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds =
        "An extension module that does not export the init function of its own name. A library that is only "
        "named like a module does not count unless Python code imports it. It is a warning if it is imported "
        "only in a `try`, or if nothing imports it and it has an init function of another name.",
    .why = "The import fails with 'dynamic module does not define module export function'.",
    .fix = "name the module in its source as its file is named, and declare the function with PyMODINIT_FUNC "
           "so that it is exported",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
