#include "toolchain/old_system.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::toolchain {

policy::LibcVersion oldest_glibc_from(const policy::LibcVersion& version, const Provisioner& provisioner) {
  policy::LibcVersion oldest;
  for (const Field& system : provisioner.settings("old_systems").fields()) {
    const policy::LibcVersion glibc = dotted_numbers(system.key);
    if (glibc >= version && (oldest.empty() || glibc < oldest)) oldest = glibc;
  }
  return oldest;
}

OldSystem get_old_system(const policy::LibcVersion& glibc, const std::string& machine,
                         const Provisioner& provisioner) {
  const fs::path prefix = provisioner.conda({fmt("sysroot_{}={}", conda_platform(machine), dotted(glibc))});
  OldSystem system = {.glibc = glibc,
                      .sysroot = prefix / (machine + "-conda-linux-gnu/sysroot"),
                      .gcc = provisioner.settings("old_systems")[dotted(glibc)][machine].text()};
  const Paths loaders = sys::find_paths(system.sysroot, "lib*/ld-linux*.so*");
  if (loaders.empty()) fail("the sysroot {} has no loader", system.sysroot);
  system.loader = loaders.back();
  if (!system.gcc.empty()) {
    const fs::path runtime =
        provisioner.conda({"libstdcxx-ng=" + system.gcc, "libgcc-ng=" + system.gcc}, machine);
    system.cxx_runtime = {runtime / "lib/libgcc_s.so.1", runtime / "lib/libstdc++.so.6"};
  }
  return system;
}

}  // namespace wheelsmith::toolchain
