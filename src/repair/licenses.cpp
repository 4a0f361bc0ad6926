#include "repair/licenses.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/name.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::repair {
namespace {

/// "rocblas" for "librocblas.so.4".
std::string short_name(const Bundled& bundled) {
  const std::string name = lower(split_once(policy::public_name(bundled.member), ".so").first);
  return name.starts_with("lib") ? name.substr(3) : name;
}

Strings usual_places(const RepairContext& context, const Bundled& bundled) {
  Strings patterns;
  if (const policy::Runtime* runtime = context.policy.vendors.runtime_of(bundled.member)) {
    for (const std::string& pattern : runtime->licenses) {
      add_unique(patterns, replace_all(pattern, "{runtime}", runtime->name));
      for (const policy::Runtime::Wheel& wheel : runtime->wheels)
        add_unique(patterns, replace_all(pattern, "{package}", pep::escaped_name(wheel.package)));
    }
  }
  append(patterns, Strings{"../share/licenses/{library}/*", "../share/licenses/lib{library}/*",
                           "../../share/doc/lib{library}[0-9]/copyright"});
  return mapped(patterns, [&](const std::string& pattern) {
    return replace_all(pattern, "{library}", short_name(bundled));
  });
}

Paths license_files(const RepairContext& context, const Bundled& bundled) {
  if (!bundled.package.license_files.empty()) return bundled.package.license_files;
  for (const std::string& pattern : usual_places(context, bundled)) {
    Paths files;
    for (const fs::path& found : sys::find_paths(bundled.source.parent_path(), pattern))
      append(files, sys::files_under(found));
    if (!files.empty()) return files;
  }
  return {};
}

}  // namespace

void plan_licenses(const RepairContext& context, Plan& plan) {
  Packages packages;
  std::map<std::string, std::string> members_by_hash;
  Strings unlicensed;
  for (Bundled& bundled : plan.bundled) {
    try {
      bundled.package = packages.owner_of(bundled.source);
    } catch (const Error& error) {
      plan.notes.push_back(fmt("cannot tell which package {} is from: {}", bundled.source, error.what()));
    }
    const std::string owner =
        pep::is_valid_name(bundled.package.name) ? bundled.package.name : short_name(bundled);
    for (const fs::path& file : license_files(context, bundled)) {
      // A vendor's libraries share one long text, which is shipped once.
      const std::string sha256 = sys::sha256_of_file(file);
      std::string member =
          context.facts.dist_info_path(fmt("licenses/bundled/{}/{}", owner, file.filename()));
      const wheel::Member* own = context.facts.member(member);
      if (plan.added_files.contains(member) || (own && hex(own->sha256) != sha256))
        member += "." + sha256.substr(0, 8);
      const auto [first, is_new] = members_by_hash.emplace(sha256, member);
      add_unique(bundled.license_members, first->second.substr(context.facts.dist_info_path("").size()));
      if (!is_new || context.facts.member(member)) continue;
      plan.added_files[member] = file;
      plan.record(member, fmt("copy {}", file), fmt("it is the licence of {}", base_name(bundled.member)));
    }
    if (bundled.license_members.empty()) add_unique(unlicensed, policy::public_name(bundled.member));
  }
  if (!unlicensed.empty())
    plan.notes.push_back(fmt("found no licence file for {}; add it with --data", abridged(unlicensed, 10)));
}

}  // namespace wheelsmith::repair
