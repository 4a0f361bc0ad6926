#include "repair/job.hpp"

#include "base/glob.hpp"

namespace wheelsmith::repair {

policy::LinuxTag::Libc Job::libc() const {
  const auto wanted = policy.platforms.parse_tag(request.platform);
  return wanted && wanted->libc == policy::LinuxTag::Libc::Musl ? wanted->libc : view.libc();
}

bool Job::leaves_to_host(const std::string& library) const {
  return policy.vendors.is(policy::Role::Driver, library) ||
         policy.vendors.is(policy::Role::Interpreter, library) || matches_any(request.exclude, library) ||
         mode_of(library) == recipe::RuntimeMode::Host ||
         (policy.platforms.host_provides(library, libc()) && !matches_any(request.bundle_host, library) &&
          !newer_copies.contains(library));
}

Strings Job::amd_targets() const {
  Strings names;
  for (const gpu::Target& target : request.targets) {
    if (target.family == gpu::Family::Rocm) add_unique(names, target.name);
  }
  return names;
}

std::string Job::top_folder(std::string_view suffix) const {
  return facts.name->distribution + std::string(suffix);
}

}  // namespace wheelsmith::repair
