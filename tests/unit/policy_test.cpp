#include <doctest/doctest.h>

#include "base/text.hpp"
#include "policy/policy.hpp"

namespace wheelsmith::policy {
namespace {

std::string tag_for(const char* machine, const char* library, const char* version) {
  static const Policy policy;
  elf::Summary binary;
  binary.needed = {library};
  binary.version_needs = {{.library = library, .version = version}};
  return policy.platforms.assess(*policy.platforms.machine(machine), {{.path = "a.so", .elf = &binary}})
      .best.text();
}

/// Takes and gives labels such as "sm_90a compute_80", or AMD's targets.
std::string kept_of(const char* labels, const char* targets, const char* machine = "x86_64") {
  static const Policy policy;
  const auto images = mapped(words(labels), [](const std::string& label) {
    const std::string name = replace_all(label, "compute_", "sm_");
    return gpu::Image{.target = gpu::Target::parse(name).value_or(gpu::Target{.name = name}),
                      .is_ptx = name != label};
  });
  const auto kept = policy.gpus.images_to_keep(images, policy.gpus.parse_targets(words(targets)), machine);
  return join(mapped(kept, &gpu::Image::label), " ");
}

}  // namespace

TEST_CASE("a wheel keeps the code of the later GPUs that installers give it to") {
  CHECK(kept_of("sm_75 sm_80 sm_86 sm_89 sm_90 compute_90", "sm_80") == "sm_80 sm_86 sm_89");
  CHECK(kept_of("sm_80 sm_86 sm_89", "sm_86") == "sm_86 sm_89");
  CHECK(kept_of("sm_80 sm_86 sm_89", "sm_89") == "sm_89");
  CHECK(kept_of("sm_89 sm_90", "sm_80") == "sm_89");
  CHECK(kept_of("sm_100f sm_103a sm_107 sm_110 sm_120", "sm_100a") == "sm_100f sm_103a sm_107");
  CHECK(kept_of("sm_120 sm_129", "sm_120") == "sm_120 sm_129");
}

TEST_CASE("PTX stays where it is asked for, or is all that one of those GPUs has") {
  CHECK(kept_of("sm_80 compute_80 sm_90", "sm_80") == "sm_80");
  CHECK(kept_of("sm_80 compute_80 sm_90", "8.0+PTX") == "sm_80 compute_80");
  CHECK(kept_of("compute_80 compute_90 sm_100a", "sm_100") == "compute_90 sm_100a");
  CHECK(kept_of("sm_80 compute_80 sm_90", "sm_80", "aarch64") == "sm_80 compute_80");
  CHECK(kept_of("sm_100 sm_110", "sm_100", "aarch64") == "sm_100");
}

TEST_CASE("an AMD wheel keeps its own targets' code, or else generic code") {
  CHECK(kept_of("gfx90a gfx942 gfx950 gfx9-4-generic", "gfx942") == "gfx942");
  CHECK(kept_of("gfx942 gfx9-4-generic sm_90", "gfx950") == "gfx9-4-generic");
  CHECK(kept_of("gfx942", "gfx950").empty());
}

TEST_CASE("the AMD targets that a path names") {
  const Policy policy;
  const auto named = [&](const char* path) { return join(policy.gpus.amd_targets_named_by(path), " "); };
  CHECK(named("aotriton.images/amd-gfx120x/flash.aks2") == "gfx1200 gfx1201");
  CHECK(named("blas_gfx94X.kpack") == "gfx940 gfx941 gfx942");
  CHECK(named("amd-gfx11xx") == "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153");
  CHECK(named("gfx90a68.db gfx942xnack.co") == "gfx90a gfx942");
  CHECK(named("gfxx/gfx11-generic.co").empty());
}

TEST_CASE("symbol versions set the tag, by machine") {
  CHECK(tag_for("x86_64", "libstdc++.so.6", "GLIBCXX_3.4.24") == "manylinux_2_27_x86_64");
  CHECK(tag_for("aarch64", "libstdc++.so.6", "GLIBCXX_3.4.24") == "manylinux_2_26_aarch64");
  CHECK(tag_for("x86_64", "libstdc++.so.6", "CXXABI_TM_1") == "manylinux_2_17_x86_64");
  CHECK(tag_for("x86_64", "libc.so.6", "GLIBC_2.50") == "manylinux_2_50_x86_64");
  CHECK(tag_for("x86_64", "libc.so.6", "GLIBC_PRIVATE") == "linux_x86_64");
  CHECK(tag_for("x86_64", "libmvec.so.1", "OTHER_9") == "manylinux_2_24_x86_64");
  CHECK(tag_for("x86_64", "libgomp.so.1", "GCC_99.0") == "manylinux_2_5_x86_64");
}

TEST_CASE("which layouts a range of releases can have") {
  const auto range = [](const char* text) {
    return pep::Specifiers::parse(text).value_or(pep::Specifiers());
  };
  const auto layouts = [&](const char* wanted) {
    return std::pair(Runtime::Wheel{.releases = range("<7.13")}.is_of_release(range(wanted)),
                     Runtime::Wheel{.releases = range(">=7.13")}.is_of_release(range(wanted)));
  };
  for (const char* both : {"", "==7.*", "<8", ">7.12.5", "~=7.9"})
    CHECK(layouts(both) == std::pair(true, true));
  for (const char* old : {"==7.12.*", "==7.9.0rc1", "<7.13"}) CHECK(layouts(old) == std::pair(true, false));
  for (const char* current : {"==7.13.0a20260402", "==10.*", ">10.1"})
    CHECK(layouts(current) == std::pair(false, true));
}

TEST_CASE("hashes in library names") {
  CHECK(private_name("libLLVM.so.19.1", "0123456789") == "libLLVM-01234567.so.19.1");
  CHECK(public_name("a.libs/libgfortran-040039e1-0352e75f.so.5.0.0") == "libgfortran.so.5.0.0");
  CHECK(public_name("libnvrtc-builtins.so.13.0") == "libnvrtc-builtins.so.13.0");
}

}  // namespace wheelsmith::policy
