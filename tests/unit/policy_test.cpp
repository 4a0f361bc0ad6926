#include <doctest/doctest.h>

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

}  // namespace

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
