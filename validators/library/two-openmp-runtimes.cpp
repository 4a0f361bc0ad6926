#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  std::map<std::string, std::string> runtimes;  // By content, as library/duplicate has the plain copies.
  for (const elf::Object& object : wheel.site.objects()) {
    if (wheel.policy.vendors.is(policy::Role::OpenMp, object.path))
      runtimes.emplace(wheel.site.member_at(object.path).sha256, wheel::shown_path(object.path));
  }
  const auto is_openmp = [&](const elf::Object& binary) {
    return wheel.policy.vendors.is(policy::Role::OpenMp, binary.path);
  };
  const elf::Object* own = find_by(wheel.view.binaries, is_openmp, true);
  Strings paths = mapped(runtimes, [](const auto& runtime) { return runtime.second; });
  std::ranges::sort(paths);
  if (own && paths.size() > 1)
    found.add_at(own->path, "there are several OpenMP runtimes: " + abridged(paths));
}

const Registered registered({
    .id = "library/two-openmp-runtimes",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "The wheel has an OpenMP runtime, and it or a dependency has another.",
    .why = "Each starts its own threads, code that mixes their thread numbers gives wrong results, and "
           "Intel's aborts when it finds another.",
    .fix = "link everything against one of them",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
