#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Release& release, Observations& found) {
  for (const Digest* wheel : release.wheels) {
    const Digest* old = release.predecessor_of(*wheel);
    if (!old || !old->oldest_libc || !wheel->oldest_libc || *wheel->oldest_libc <= *old->oldest_libc)
      continue;
    found.push_back({.message = fmt("it needs C library {}, and {} needed {}", dotted(*wheel->oldest_libc),
                                    old->file, dotted(*old->oldest_libc)),
                     .wheel = wheel});
  }
}

const Registered registered({
    .id = "release/libc-raised",
    .severity = Severity::Error,
    .needs = {Part::Name},
    .only_with = Option::Baseline,
    .finds = "With --baseline: a tag that asks for a newer C library than the previous release's.",
    .why = "Users on older systems stay on the old release without being told.",
    .fix = "build with the earlier sysroot, or waive this and announce it",
    .check_release = check,
});

}  // namespace
}  // namespace wheelsmith::audit
