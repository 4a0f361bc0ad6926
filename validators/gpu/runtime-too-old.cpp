#include "audit/coverage.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

bool is_unknown_to(const wheel::Member& library, const gpu::Target& target) {
  return target.family == gpu::Family::Rocm && !library.targets_named.empty() &&
         !contains(library.targets_named, target.name);
}

/// One finding says enough, so a layer of a runtime is excused if one below it does not know the target
/// either.
bool is_excused(const Subject& wheel, const std::string& path, const policy::Runtime& runtime,
                const gpu::Target& target) {
  for (const std::string& layer : runtime.names_targets_in) {
    if (matches(layer, policy::public_name(path))) break;
    for (const elf::Object& other : wheel.view.binaries) {
      if (matches(layer, policy::public_name(other.path)) &&
          is_unknown_to(*wheel.facts.member(other.path), target))
        return true;
    }
  }
  return false;
}

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(binary.path);
  if (!runtime) return;
  const auto major = dotted_numbers(split_once(binary.elf->soname, ".so.").second);
  for (const gpu::Target& target : intended_targets(wheel)) {
    if (is_unknown_to(*wheel.facts.member(binary.path), target) &&
        !is_excused(wheel, binary.path, *runtime, target)) {
      found.add("it does not know ").listing({target.name});
    }
    const auto since = runtime->first_major_for.find(fmt("sm_{}", target.sm()));
    if (target.family == gpu::Family::Cuda && since != runtime->first_major_for.end() && !major.empty() &&
        std::cmp_less(major[0], since->second)) {
      found.add("it is version {}, and {} needs {}", major[0], target.name, since->second);
    }
  }
}

const Registered registered({
    .id = "gpu/runtime-too-old",
    .severity = Severity::Error,
    .finds = "A bundled GPU runtime is older than a GPU that the wheel is for.",
    .why = "The wheel imports, but does not find that GPU.",
    .fix = "build with a toolkit that supports the target",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
