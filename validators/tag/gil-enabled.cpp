#include "audit/validator.hpp"
#include "wheel/code_traits.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (member.code && member.code->keeps_gil) found.add("it does not declare Py_MOD_GIL_NOT_USED");
}

const Registered registered({
    .id = "tag/gil-enabled",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "A module for free-threaded Python does not declare that it can run without the GIL.",
    .why = "Importing it turns the GIL on for the whole process.",
    .fix = "once the module is thread-safe, add the slot Py_mod_gil or call PyUnstable_Module_SetGIL",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
