#include "audit/validator.hpp"
#include "wheel/import_graph.hpp"
#include "wheel/load_obstacles.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const wheel::LoadScope& scope, Observations& found) {
  const elf::Summary& file = *scope.root().elf;
  const std::string& member = wheel.member_name(scope.root());
  const std::string module = wheel::module_name(member);
  const std::string name = module.substr(module.rfind('.') + 1);
  if (wheel::init_function_obstacle(scope).empty()) return;
  // A plain library may lie beside the Python file of the same name that opens it.
  const bool has_suffix = wheel::is_extension_module(member);
  const bool has_twin = wheel.facts.member(fmt("{}/{}.py", folder_of(member), name)) != nullptr;
  const auto use = has_suffix || !has_twin ? wheel.imports->use_of(member) : std::nullopt;
  const bool makes_module = file.imports("PyModuleDef_Init") || file.imports("PyModule_Create2");
  if (!use && !(has_suffix && makes_module)) return;
  found.add("Python will not find the init function ")
      .listing({"PyInit_" + name})
      .warning_if(use ? use == wheel::ImportStatement::When::Guarded : wheel::has_init_function(file));
}

const Registered registered({
    .id = "symbols/init-missing",
    .severity = Severity::Error,
    .finds = "An extension module does not export the init function of its own name. It is a warning if the "
             "module is optional.",
    .why = "The import fails with 'dynamic module does not define module export function'.",
    .fix = "give the module its file's name in the source, and declare the function with PyMODINIT_FUNC",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
