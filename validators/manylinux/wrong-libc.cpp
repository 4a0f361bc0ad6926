#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

using Libc = policy::LinuxTag::Libc;

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  const Libc uses = wheel.policy.platforms.libc_of(*binary.elf);
  const auto contradicts = [&](const policy::LinuxTag& tag) {
    return uses != Libc::Any && tag.libc != Libc::Any && tag.libc != uses;
  };
  if (const policy::LinuxTag* tag = find_by(wheel.view.claimed, contradicts, true)) {
    found.add("it uses {}, but the wheel is tagged {}", uses == Libc::Musl ? "musl" : "glibc", tag->text());
  }
}

const Registered registered({
    .id = "manylinux/wrong-libc",
    .severity = Severity::Error,
    .finds = "A musllinux wheel has a binary for glibc, or a manylinux wheel has one for musl.",
    .why = "It does not load on the systems that the tag is for.",
    .fix = "build in an environment with the tag's C library",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
