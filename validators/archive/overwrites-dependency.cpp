#include "audit/module_clashes.hpp"
#include "audit/validator.hpp"
#include "wheel/import_graph.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void compare(const Subject& wheel, const wheel::Member& ours, const wheel::Facts& other,
             const wheel::Member& theirs, Company company, Observations& found) {
  // The stubs that declare an old-style namespace differ only in their comments.
  const bool is_code = (theirs.elf || theirs.python) && !is_namespace_stub(theirs);
  const bool differs = ours.sha256 != theirs.sha256;
  const bool is_module = is_code && theirs.python && !wheel::is_for_developers(wheel::module_name(ours.name));
  const bool is_required = company == Company::Certain || contains(wheel.required_with_extras, &other);
  if (differs ? !is_required && !is_code : !is_required || !is_module) return;
  found.add_at(ours.name, "{} at this path is installed by ", differs ? "another file" : "the same module")
      .listing({other.name->project()})
      .with_detail(other.name->version_text)
      .warning_if(!is_code || !differs || company != Company::Certain);
}

void check(const Subject& wheel, Observations& found) {
  if (wheel.dependencies.empty()) return;
  std::map<std::string, const wheel::Member*> own;
  for (const wheel::Member& member : wheel.facts.members) {
    if (!member.is_folder() && member.damage.empty())
      own.emplace(wheel::installed_path(member.name), &member);
  }
  for (const wheel::Facts* other : wheel.dependencies) {
    const Company company = company_of(wheel, *other);
    if (company == Company::Never) continue;
    for (const wheel::Member& theirs : other->members) {
      if (const auto ours = own.find(wheel::installed_path(theirs.name)); ours != own.end())
        compare(wheel, *ours->second, *other, theirs, company, found);
    }
  }
}

const Registered registered({
    .id = "archive/overwrites-dependency",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A dependency installs a file at the same path. It is an error if that is a different module or "
             "binary and one wheel requires the other, and otherwise a warning.",
    .why = "The wheel that is installed last wins, and uninstalling either one removes the file.",
    .fix = "ship the file in only one wheel",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
