#include "repair/context.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::repair {

policy::LinuxTag::Libc RepairContext::libc() const {
  const auto wanted = policy.platforms.parse_tag(request.platform);
  return wanted && wanted->libc == policy::LinuxTag::Libc::Musl ? wanted->libc : view.libc();
}

bool RepairContext::leaves_to_host(const std::string& library) const {
  return policy.vendors.is(policy::Role::Driver, library) ||
         policy.vendors.is(policy::Role::Interpreter, library) || matches_any(request.exclude, library) ||
         mode_of(library) == recipe::RuntimeMode::Host ||
         (!mode_of(library) && matches_any(request.from_dependencies, library)) ||
         (policy.platforms.host_provides(library, libc()) && !matches_any(request.bundle_host, library) &&
          !newer_copies.contains(library));
}

bool RepairContext::must_not_edit(const std::string& library) const {
  // A hash in the name shows that an earlier repair has edited it.
  return !request.edit_vendor_libraries &&
         policy.vendors.is_bundled_runtime(library, facts.name->project()) &&
         policy.vendors.runtime_of(library)->must_stay_unmodified &&
         policy::public_name(library) == base_name(library);
}

Strings RepairContext::amd_targets() const {
  Strings names;
  for (const gpu::Target& target : request.targets) {
    if (target.family == gpu::Family::Rocm) add_unique(names, target.name);
  }
  return names;
}

std::string RepairContext::top_folder(std::string_view suffix) const {
  return facts.name->distribution + std::string(suffix);
}

}  // namespace wheelsmith::repair
