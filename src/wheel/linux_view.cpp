#include "wheel/linux_view.hpp"

#include "pep/specifier.hpp"

namespace wheelsmith::wheel {

LinuxView::LinuxView(const Facts& facts, const policy::Platforms& platforms) {
  for (const std::string& text : facts.name ? facts.name->platforms : Strings()) {
    if (const auto tag = platforms.parse_tag(text)) add_unique(claimed, *tag);
  }
  // A wheel for macOS or Windows may carry Linux binaries as data.
  if (facts.name && claimed.empty() && !contains(facts.name->platforms, "any")) return;
  for (const Member& member : facts.members) {
    const policy::Machine* its = member.is_host_binary() ? platforms.machine(member.elf->identity) : nullptr;
    if (its && (!machine || (!claimed.empty() && claimed.front().machine == its->name))) machine = its;
  }
  if (!machine) return;
  for (const Member& member : facts.members) {
    if (member.is_host_binary() && member.elf->identity == machine->identity) {
      binaries.push_back({.path = member.name, .elf = &*member.elf});
    }
  }
  portability = platforms.assess(*machine, binaries);
}

policy::LinuxTag::Libc LinuxView::libc() const {
  using Libc = policy::LinuxTag::Libc;
  if (!claimed.empty() && claimed.front().libc != Libc::Any) return claimed.front().libc;
  return portability && portability->best.libc == Libc::Musl ? Libc::Musl : Libc::Gnu;
}

std::vector<pep::Python> LinuxView::pythons(const Facts& facts) {
  std::vector<pep::Python> served = facts.name ? facts.name->pythons() : std::vector<pep::Python>();
  const auto allowed =
      pep::Specifiers::parse(facts.metadata ? facts.metadata->first("Requires-Python").value_or("") : "");
  if (allowed)
    std::erase_if(served, [&](pep::Python python) { return !allowed->allows_any_of(3, python.minor); });
  return served;
}

pep::MarkerValues LinuxView::marker_values(const Facts& facts) const {
  pep::MarkerValues values =
      claimed.empty() ? pep::MarkerValues() : pep::linux_marker_values(claimed.front().machine);
  const auto pythons = facts.name ? facts.name->pythons() : std::vector<pep::Python>();
  if (!pythons.empty() && pythons.front().minor == pythons.back().minor)
    values["python_version"] = pythons.front().version();
  return values;
}

bool can_be_installed_together(const pep::WheelName& one, const pep::WheelName& other,
                               const policy::Platforms& platforms) {
  const auto machine = [&](const pep::WheelName& name) {
    return platforms.parse_tag(name.platforms.front()).value_or(policy::LinuxTag()).machine;
  };
  const bool same_machine = machine(one).empty() || machine(other).empty() || machine(one) == machine(other);
  return one.project() != other.project() && same_machine &&
         std::ranges::any_of(one.pythons(), [&](pep::Python python) { return other.serves(python); });
}

}  // namespace wheelsmith::wheel
