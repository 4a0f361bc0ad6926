#include "audit/coverage.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  const auto is_installed = [&](const std::string& pattern) {
    return std::ranges::any_of(wheel.site.objects(), [&](const elf::Object& object) {
      // The loader also answers to the SONAME of a library that is loaded already.
      return matches(pattern, base_name(object.path)) || matches(pattern, object.elf->soname);
    });
  };
  const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(binary.path);
  if (!runtime) return;
  Strings missing;
  for (const policy::Runtime::Parts& parts : runtime->parts) {
    if (matches(parts.of, policy::public_name(binary.path)) || matches(parts.of, binary.elf->soname))
      append(missing, parts.required);
  }
  std::erase_if(missing, [&](const std::string& pattern) {
    return is_installed(pattern) || wheel.options.leaves_out(pattern);
  });
  if (!missing.empty()) found.add("it opens libraries that are not in the wheel: ").listing(missing);
  // With promised targets, gpu/data-missing says which are affected.
  if (!runtime->data.folder.empty() && promised_targets(wheel).empty() &&
      data_files_of(wheel, binary, *runtime).empty()) {
    found.add("it reads its kernels from {} beside it, which is not in the wheel", runtime->data.folder)
        .with_hint("ship that folder");
  }
}

const Registered registered({
    .id = "library/runtime-incomplete",
    .severity = Severity::Error,
    .finds = "A vendor's library lacks its data, or a library that it opens by name.",
    .why = "The first call that needs the missing part fails.",
    .fix = "bundle the parts under their own names, as `wheelsmith repair` does",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
