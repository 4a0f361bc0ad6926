#include "audit/validator.hpp"
#include "sys/stat.h"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (S_ISLNK(member.mode)) found.add("it is a symbolic link");
}

const Registered registered({
    .id = "archive/symbolic-link",
    .severity = Severity::Error,
    .finds = "A member is a symbolic link.",
    .why = "pip installs it as a small text file.",
    .fix = "ship the file itself, under the name that is loaded",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
