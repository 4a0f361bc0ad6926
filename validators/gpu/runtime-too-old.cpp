#include "audit/coverage.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const auto& [path, elf] : wheel.view.binaries) {
    const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(path);
    if (!runtime) continue;
    const Strings& known = wheel.facts.member(path)->targets_named;
    const auto major = dotted_numbers(split_once(elf->soname, ".so.").second);
    for (const gpu::Target& target : promised_targets(wheel)) {
      if (target.family == gpu::Family::Rocm && !known.empty() && !contains(known, target.name)) {
        found.push_back({path, fmt("it does not know {}", target.name)});
      }
      const auto since = runtime->first_major_for.find(fmt("sm_{}", target.sm()));
      if (target.family == gpu::Family::Cuda && since != runtime->first_major_for.end() && !major.empty() &&
          std::cmp_less(major[0], since->second)) {
        found.push_back(
            {path, fmt("it is version {}, and {} needs {}", major[0], target.name, since->second)});
      }
    }
  }
}

const Registered registered({
    .id = "gpu/runtime-too-old",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A bundled GPU runtime from before a promised target existed.",
    .why = "The wheel has the right code and imports, but does not find that GPU.",
    .fix = "build with a toolkit that supports the target; a recipe that is only tried out on the stand-in "
           "ROCm can waive this",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
