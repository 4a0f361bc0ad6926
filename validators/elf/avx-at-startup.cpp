#include "audit/validator.hpp"
#include "wheel/code_traits.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (!wheel.link_model) return;
  std::set<std::string> reported;
  for (const wheel::LoadScope& scope : wheel.link_model->scopes()) {
    if (wheel::is_named_for_a_cpu(scope.root().path) || wheel.optional_files.contains(scope.root().path))
      continue;
    for (const elf::Object& object : scope.objects) {
      const wheel::Member& member = wheel.site.member_at(object.path);
      if (&wheel.site.wheel_at(object.path) != &wheel.facts || !member.code || object.elf->x86_level > 2)
        continue;
      if (const std::string& what = member.code->startup.avx_instruction;
          !what.empty() && reported.insert(member.name).second)
        found.add_at(member.name, "it always runs " + what);
    }
  }
}

const Registered registered({
    .id = "elf/avx-at-startup",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds =
        "An AVX or BMI instruction that a constructor or a module's init function runs before anything can "
        "test the CPU. Files that are named for an instruction set, and optional plug-ins, do not count.",
    .why = "On a CPU without those instructions, such as some virtual machines have, the import dies with "
           "'Illegal instruction'.",
    .fix = "keep static initialisers out of the files that are compiled with -mavx2 or -march",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
