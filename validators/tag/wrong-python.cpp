#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// "cp312" for "_c.cpython-312-x86_64-linux-gnu.so" or "_c.cp312-win_amd64.pyd", "abi3" for "_c.abi3.so".
std::string abi_in_suffix(std::string_view file) {
  const Strings parts = split(file, '.');
  if (parts.size() < 3 || (parts.back() != "so" && parts.back() != "pyd")) return "";
  const Strings suffix = split(parts[parts.size() - 2], '-');
  if (suffix[0] == "cpython" && suffix.size() > 1) return "cp" + suffix[1];
  return suffix[0] == "abi3" || suffix[0] == "abi3t" || pep::Python::parse(suffix[0]) ? suffix[0] : "";
}

/// Some wheels carry one copy of a module for each of several Pythons.
bool has_copy_for(const wheel::Facts& facts, std::string_view path, const std::string& abi) {
  const std::string stem = std::string(path.substr(0, path.find('.', path.rfind('/') + 1))) + ".";
  return std::ranges::any_of(facts.names_starting_with(stem),
                             [&](std::string_view name) { return abi_in_suffix(base_name(name)) == abi; });
}

/// Free-threaded builds do not load .abi3.so, and only 3.15 and later load .abi3t.so.
bool has_module_for(const wheel::Facts& facts, std::string_view path, const std::string& tag) {
  const auto pythons = wheel::LinuxView::pythons(facts);
  return tag == "none" || has_copy_for(facts, path, tag) ||
         (!tag.ends_with('t') && has_copy_for(facts, path, "abi3")) ||
         (!pythons.empty() && pythons.front().minor >= 15 && has_copy_for(facts, path, "abi3t"));
}

void check_generic_tag(const Subject& wheel, const wheel::Member& member, const std::string& abi,
                       Observations& found) {
  const auto python = pep::Python::parse(abi);
  const bool is_importable =
      member.elf && std::ranges::any_of(member.elf->symbols,
                                        [](const elf::Symbol& it) { return it.name.starts_with("PyInit_"); });
  const auto lacks_copy = [&](int step) {
    return python &&
           !has_copy_for(wheel.facts, member.name, fmt("cp3{}", static_cast<int>(python->minor) + step));
  };
  if (is_importable && wheel.facts.name->interpreters.back().starts_with("py3") && lacks_copy(-1) &&
      lacks_copy(1)) {
    found.add("it is a module for {} alone, but the wheel is for every Python", abi);
  }
}

void check_system_in_suffix(const Subject& wheel, const wheel::Member& member, const std::string& abi,
                            Observations& found) {
  const auto python = pep::Python::parse(abi);
  // Before 3.11, Python said "gnu" on musl too.
  const char* other_libc = wheel.view.libc() == policy::LinuxTag::Libc::Musl ? "-linux-gnu" : "-linux-musl";
  if (python && python->minor >= 11 && !wheel.view.claimed.empty() && member.name.contains(other_libc)) {
    found.add("its suffix names another C library than the wheel's tag");
  }
  const policy::Machine* machine =
      member.is_host_binary() ? wheel.policy.platforms.machine(member.elf->identity) : nullptr;
  if (machine && member.name.contains("-linux-") &&
      !member.name.contains(fmt("-{}-linux-", split_once(machine->multiarch, "-").first))) {
    found.add("it is built for {}, but its suffix names another machine", machine->name)
        .with_hint("when cross-compiling, take the suffix from the target's Python");
  }
}

void check(const Subject& wheel, const wheel::Member& member, Observations& found) {
  const pep::WheelName& name = *wheel.facts.name;
  const std::string abi = abi_in_suffix(base_name(member.name));
  if (abi.empty()) return;
  const auto is_served = [&](const std::string& tag) {
    return has_module_for(wheel.facts, member.name, tag);
  };
  // Each stable ABI in the name promises a kind of Python of its own.
  const bool is_stable = name.stable_abi_floor().has_value();
  if (is_stable ? !std::ranges::all_of(name.abis, is_served) : std::ranges::none_of(name.abis, is_served)) {
    found.add("it is a module for {}, but the wheel is for {}", abi, join(name.abis, "."));
  }
  check_generic_tag(wheel, member, abi, found);
  check_system_in_suffix(wheel, member, abi, found);
}

const Registered registered({
    .id = "tag/wrong-python",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "An extension module's suffix is for another Python or machine than the wheel's tags.",
    .why = "Python does not find the module.",
    .fix = "build each wheel from a clean tree, with the Python that it is tagged for",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
