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
      const elf::StartupCode& startup = member.code->startup;
      if (startup.avx_instruction.empty() || !reported.insert(member.name).second) continue;
      found.add_at(member.name, "loading runs AVX instructions, from ")
          .listing({startup.avx_origin})
          .with_detail("such as " + startup.avx_instruction);
    }
  }
}

const Registered registered({
    .id = "elf/avx-at-startup",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds =
        "A constructor, or a module's init or exec function, runs AVX or BMI instructions without testing "
        "the CPU. Optional plug-ins, and files that are named for an instruction set, do not count.",
    .why = "On a CPU without them, the import dies with 'Illegal instruction'.",
    .fix = "compile start-up code without -mavx2 or -march=native, and choose faster code at run time",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
