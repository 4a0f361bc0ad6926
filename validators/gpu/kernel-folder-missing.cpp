#include "audit/coverage.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

struct Found {
  std::string folder;
  std::string library;
  Strings subfolders;
};

void look_in(const wheel::Facts& facts, const policy::KernelFolder& kind, Found& found) {
  const std::string part = fmt("/{}/", kind.name);
  for (const wheel::Member& member : facts.members) {
    if (member.elf && matches(kind.library, policy::public_name(member.name))) found.library = member.name;
    if (member.size == 0 || !member.name.contains(part)) continue;
    const auto [above, inside] = split_once(member.name, part);
    found.folder = fmt("{}/{}", above, kind.name);
    add_unique(found.subfolders, std::string(split_once(inside, "/").first));
  }
}

void check(const Subject& wheel, Observations& found) {
  for (const policy::KernelFolder& kind : wheel.policy.gpus.amd_kernel_folders()) {
    Found own;
    look_in(wheel.facts, kind, own);
    if (own.folder.empty() && own.library.empty()) continue;
    Found all = own;
    for (const wheel::Facts* dependency : wheel.dependencies) look_in(*dependency, kind, all);
    const Strings served = wheel.policy.gpus.amd_targets_named_by(join(all.subfolders, " "));
    for (const gpu::Target& target : intended_targets(wheel)) {
      if (!matches_any(kind.targets, target.name) || contains(served, target.name)) continue;
      if (own.folder.empty()) {
        found.add_at(own.library, "the wheel has no {} for ", kind.name)
            .listing({target.name})
            .as(Severity::Warning);
      } else {
        found.add_at(own.folder, "it has no kernels for ")
            .listing({target.name}, ", only " + abridged(own.subfolders));
      }
    }
  }
}

const Registered registered({
    .id = "gpu/kernel-folder-missing",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "AOTriton has no folder of kernels for a promised GPU that it supports. It is a warning if the "
             "wheel has none of its kernels, since another wheel may bring them.",
    .why = "Attention fails on that GPU.",
    .fix = "ship the target's folder",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
