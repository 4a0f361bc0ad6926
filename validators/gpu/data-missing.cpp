#include "audit/coverage.hpp"
#include "audit/validator.hpp"
#include "gpu/mentions.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(binary.path);
  if (!runtime || runtime->data.folder.empty()) return;
  const Strings files = data_files_of(wheel, binary, *runtime);
  for (const gpu::Target& target : promised_targets(wheel)) {
    const Strings wanted = runtime->data.files_for(target.name);
    if (target.family != gpu::Family::Rocm || wanted.empty()) continue;
    if (std::ranges::any_of(files, [&](const std::string& file) { return matches_any(wanted, file); }))
      continue;
    const Strings others = gpu::amd_targets_in(join(files, " "));
    found.add("there is no {} beside it in {}{}", wanted.front(), runtime->data.folder,
              others.empty() ? "" : "; the data is for " + abridged(others));
  }
}

const Registered registered({
    .id = "gpu/data-missing",
    .severity = Severity::Error,
    .finds = "A bundled library, such as rocBLAS, lacks its kernels for a promised GPU.",
    .why = "It aborts the process at the first call on that GPU.",
    .fix = "ship the library's data files for the target",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
