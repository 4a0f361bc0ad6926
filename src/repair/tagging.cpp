#include "repair/tagging.hpp"

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wheelsmith::repair {
namespace {

using policy::LinuxTag;

[[noreturn]] void refuse(std::string_view wanted, const std::vector<policy::HostNeed>& unmet) {
  constexpr size_t most_shown = 8;
  std::string reasons;
  for (const policy::HostNeed& need : std::span(unmet).first(std::min(unmet.size(), most_shown))) {
    reasons += fmt("\n  {} needs {}", need.path, need.what);
  }
  if (unmet.size() > most_shown) reasons += fmt("\n  and {} more", unmet.size() - most_shown);
  fail<Rejected>(
      "it cannot be tagged {}:{}\nBuild these against older system libraries, or ask for a newer platform. A "
      "newer libstdc++ can be bundled instead, with --bundle-host or the recipe's repair.bundle_host",
      wanted, reasons);
}

LinuxTag requested_tag(const Request& request, const policy::Portability& portability,
                       const policy::Platforms& platforms) {
  const auto tag = platforms.parse_tag(request.platform);
  if (!tag) fail("'{}' is not a platform tag such as manylinux_2_28_x86_64", request.platform);
  const LinuxTag& best = portability.best;
  if (tag->machine != best.machine)
    fail<Rejected>("its binaries are for {}, not {}", best.machine, tag->text());
  if (tag->libc == LinuxTag::Libc::Any) return *tag;
  const bool wants_musl = tag->libc == LinuxTag::Libc::Musl;
  // Binaries that use no C library at all suit either.
  if (wants_musl ? !portability.needs.empty() : best.libc == LinuxTag::Libc::Musl) {
    fail<Rejected>("its binaries use {}, so it cannot be tagged {}", wants_musl ? "glibc" : "musl",
                   tag->text());
  }
  if (const auto unmet = portability.beyond(tag->version); !unmet.empty()) refuse(tag->text(), unmet);
  return *tag;
}

std::vector<elf::Object> all_binaries(const RepairContext& context, const Plan& plan) {
  std::vector<elf::Object> binaries = context.view.binaries;
  for (const Bundled& bundled : plan.bundled) {
    // Under the name that the others still know it by.
    const fs::path path = bundled.source.parent_path() / policy::public_name(bundled.member);
    binaries.push_back({.path = path, .elf = &bundled.file->elf()});
  }
  return binaries;
}

void require_baseline_cpu(const std::vector<elf::Object>& binaries) {
  for (const auto& [path, elf] : binaries) {
    if (elf->x86_level > 1)
      fail<Rejected>(
          "{} needs x86-64-v{}, but the tag promises every x86-64 CPU; --disable-isa-ext-check accepts that",
          path, elf->x86_level);
  }
}

policy::Portability portability_of(const RepairContext& context, const Plan& plan,
                                   const std::vector<elf::Object>& binaries) {
  const policy::Platforms& platforms = context.policy.platforms;
  policy::Portability portability = platforms.assess(*context.view.machine, binaries);
  portability.add(plan.symbol_needs);
  // An unedited library uses the host's libstdc++, even beside a bundled one.
  std::vector<elf::Object> unedited = binaries;
  std::erase_if(unedited, [&](const elf::Object& binary) { return !context.must_not_edit(binary.path); });
  std::vector<policy::HostNeed> more = platforms.assess(*context.view.machine, unedited).needs;
  std::erase_if(more, [&](const policy::HostNeed& need) {
    return std::ranges::any_of(portability.needs, [&](const policy::HostNeed& it) {
      return it.path == need.path && it.what == need.what;
    });
  });
  portability.add(more);
  // Binaries that use no C library do not tell which one the wheel is for, but its tag does.
  const LinuxTag* musl = find_by(context.view.claimed, &LinuxTag::libc, LinuxTag::Libc::Musl);
  if (musl && portability.needs.empty() && portability.best.libc != LinuxTag::Libc::Musl)
    portability.best = *musl;
  return portability;
}

Strings choose_tags(const RepairContext& context, const policy::Portability& portability) {
  const Request& request = context.request;
  const wheel::LinuxView& view = context.view;
  const policy::Platforms& platforms = context.policy.platforms;
  const LinuxTag& best = portability.best;

  std::vector<LinuxTag> tags = {best};
  if (!request.platform.empty()) {
    const LinuxTag wanted = requested_tag(request, portability, platforms);
    const bool only = request.tagging == Request::Tagging::OnlyPlatform || wanted.libc != best.libc ||
                      wanted.version < best.version;
    if (only) tags.clear();
    if (only || request.tagging == Request::Tagging::AlsoPlatform) tags.push_back(wanted);
  } else if (best.libc == LinuxTag::Libc::Any) {
    refuse("manylinux", portability.beyond({~0ULL}));
  }
  for (const LinuxTag& claimed :
       request.tagging == Request::Tagging::OnlyPlatform ? std::vector<LinuxTag>() : view.claimed) {
    if (claimed.libc == best.libc && claimed.machine == best.machine && claimed.version >= best.version)
      tags.push_back(claimed);
  }
  std::set<std::string> names;
  for (const LinuxTag& tag : tags) {
    for (const std::string& name : platforms.spellings(tag)) names.insert(name);
  }
  return {names.begin(), names.end()};
}

}  // namespace

void plan_tags(const RepairContext& context, Plan& plan) {
  const std::vector<elf::Object> binaries = all_binaries(context, plan);
  const Strings tags = choose_tags(context, portability_of(context, plan, binaries));
  if (context.request.check_cpu_level) require_baseline_cpu(binaries);
  if (context.request.keep_tags || tags == plan.name.platforms) return;
  plan.name.platforms = tags;
  plan.record("WHEEL", "tag it " + join(tags, "."), "its binaries need nothing newer of the host");
}

}  // namespace wheelsmith::repair
