#include "audit/gpu_use.hpp"
#include "audit/validator.hpp"
#include "wheel/import_graph.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  std::vector<const wheel::Member*> naming;
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.python && !member.python->kernel_sources.empty() &&
        !wheel::is_for_developers(wheel::module_name(member.name)))
      naming.push_back(&member);
  }
  if (naming.empty()) return;
  std::set<std::string_view> installed = file_names_in(wheel.facts);
  for (const wheel::Facts* dependency : wheel.dependencies) installed.merge(file_names_in(*dependency));
  for (const wheel::Member* member : naming) {
    Strings missing;
    for (const std::string& name : member->python->kernel_sources) {
      if (installed.contains(name)) continue;
      const std::string* source =
          find_by(wheel.options.sources.files, [](const std::string& path) { return base_name(path); }, name);
      if (source || contains(member->python->kernel_sources_read, name))
        add_unique(missing, source ? *source : name);
    }
    if (!missing.empty())
      found.add_at(member->name, "the code names ").listing(missing, ", which the wheel lacks");
  }
}

const Registered registered({
    .id = "gpu/source-missing",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "The Python code reads a CUDA, HIP or OpenCL source file that the wheel lacks.",
    .why = "Compiling that kernel at run time fails with FileNotFoundError.",
    .fix = "add the file to the package's data",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
