#include "audit/module_clashes.hpp"

#include "audit/requirements.hpp"
#include "base/text.hpp"
#include "wheel/import_graph.hpp"

namespace wheelsmith::audit {
namespace {

using Side = ModuleClash::Side;

bool is_package_file(const wheel::Member& member) { return base_name(member.name).starts_with("__init__."); }

/// Returns a wheel's modules and namespace packages by their names, and its other binaries by their paths.
std::map<std::string, Side> contents_of(const wheel::Facts& facts) {
  std::map<std::string, Side> contents;
  for (const wheel::Member& member : facts.members) {
    const bool is_module = member.python || member.name.ends_with(".pyd") ||
                           (member.is_host_binary() && wheel::has_init_function(*member.elf));
    const Side side = {.wheel = &facts, .member = &member};
    if (!is_module && member.is_host_binary())
      contents.emplace(wheel::shown_path(wheel::installed_path(member.name)), side);
    const std::string module = is_module ? wheel::module_name(member.name) : "";
    if (module.empty() || wheel::is_for_developers(module)) continue;
    contents.insert_or_assign(module, side);
    for (size_t dot = module.find('.'); dot != std::string::npos; dot = module.find('.', dot + 1))
      contents.emplace(module.substr(0, dot), Side{.wheel = &facts, .member = &member, .is_namespace = true});
  }
  return contents;
}

bool is_at_same_path(const Side& one, const Side& other) {
  return wheel::installed_path(one.member->name) == wheel::installed_path(other.member->name);
}

bool clash(const Side& one, const Side& other) {
  if (one.wheel->name->project() == other.wheel->name->project()) return false;
  if (one.is_namespace || other.is_namespace) {
    const Side& plain = one.is_namespace ? other : one;
    return !plain.is_namespace && !is_package_file(*plain.member);
  }
  return !is_at_same_path(one, other) ||
         (one.member->sha256 != other.member->sha256 &&
          !(is_namespace_stub(*one.member) && is_namespace_stub(*other.member)));
}

}  // namespace

std::vector<ModuleClash> find_module_clashes(const Subject& wheel) {
  if (wheel.dependencies.empty()) return {};
  std::vector<const wheel::Facts*> wheels = {&wheel.facts};
  append(wheels, wheel.dependencies);
  std::map<std::string, std::vector<Side>> providers;
  std::vector<ModuleClash> clashes;
  for (const wheel::Facts* facts : wheels) {
    for (const auto& [name, side] : contents_of(*facts)) {
      std::vector<Side>& earlier = providers[name];
      for (const Side& first : earlier) {
        if (!clash(first, side)) continue;
        clashes.push_back({.name = name,
                           .first = first,
                           .second = side,
                           .is_same_path = !first.is_namespace && is_at_same_path(first, side)});
      }
      earlier.push_back(side);
    }
  }
  return clashes;
}

bool is_namespace_stub(const wheel::Member& member) {
  constexpr std::uint64_t largest = 2048;
  return member.python && is_package_file(member) && member.size < largest &&
         (member.python->makes_modules || member.python->identifiers.empty());
}

Company company_of(const Subject& wheel, const wheel::Facts& other) {
  const auto is_of_this_wheel = [&](const pep::Requirement& requirement) {
    return requirement.name == wheel.facts.name->project() && !needs_an_extra(requirement) &&
           requirement.versions.allows(wheel.facts.name->version);
  };
  if (contains(wheel.required, &other) ||
      std::ranges::any_of(wheel.requirements_that_apply(*other.metadata), is_of_this_wheel))
    return Company::Certain;
  return other.name->project() == wheel.facts.name->libraries_project() ? Company::Never : Company::Possible;
}

}  // namespace wheelsmith::audit
