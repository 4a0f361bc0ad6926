#include "audit/validator.hpp"
#include "wheel/python_source.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (wheel.required_with_extras.empty()) return;
  std::map<std::string, const wheel::Member*> own;
  for (const wheel::Member& member : wheel.facts.members) {
    if (!member.is_folder() && member.damage.empty())
      own.emplace(wheel::installed_path(member.name), &member);
  }
  for (const wheel::Facts* other : wheel.required_with_extras) {
    for (const wheel::Member& theirs : other->members) {
      const auto ours = own.find(wheel::installed_path(theirs.name));
      if (ours == own.end() || ours->second->sha256 == theirs.sha256) continue;
      // The stubs that declare an old-style namespace differ only in their comments.
      const bool is_stub = theirs.python && base_name(theirs.name) == "__init__.py" &&
                           (theirs.python->makes_modules || theirs.python->identifiers.empty()) &&
                           theirs.size < 2048;
      const bool is_code = (theirs.elf || theirs.python) && !is_stub;
      found
          .add_at(ours->second->name, "{} {} installs another file at this path", other->name->project(),
                  other->name->version_text)
          .warning_if(!is_code || !contains(wheel.required, other));
    }
  }
}

const Registered registered({
    .id = "archive/overwrites-dependency",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A file that a required wheel installs at the same path, with other content. It is a warning "
             "unless the file is a module or a binary, or if only an extra brings that wheel.",
    .why = "Whichever is installed last wins, so one of the two gets the other's file, and uninstalling "
           "either removes it.",
    .fix = "ship the file in one wheel, or give each its own folder",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
