#include "wheel/shared_libraries.hpp"

#include "base/text.hpp"
#include "sys/folder.hpp"
#include "wheel/linux_view.hpp"
#include "wheel/site.hpp"
#include "wheel/slimming.hpp"

namespace wheelsmith::wheel {
namespace {

bool is_in_folder_of_bundled(const Member& member) {
  return split_once(member.name, "/").first.ends_with(".libs");
}

bool is_plain_library(const Member& member) {
  const auto is_pythons = [](const elf::Symbol& symbol) {
    return !symbol.defined && (symbol.name.starts_with("Py") || symbol.name.starts_with("_Py"));
  };
  return member.is_host_binary() && !member.elf->is_program() && !is_extension_module(member.name) &&
         !has_init_function(*member.elf) && std::ranges::none_of(member.elf->symbols, is_pythons);
}

/// A library stays if it needs one that stays, or a framework that only Python code loads.
void keep_only_self_contained(std::set<std::string>& libraries, const Facts& facts,
                              const policy::Policy& policy) {
  for (bool is_settled = false; !is_settled;) {
    std::set<std::string_view> staying;
    std::set<std::string_view> moving;
    for (const Member& member : facts.members) {
      if (!member.is_host_binary()) continue;
      (libraries.contains(member.name) ? moving : staying)
          .insert({base_name(member.name), member.elf->soname});
    }
    const auto is_out_of_reach = [&](const std::string& name) {
      const policy::Runtime* runtime = policy.vendors.runtime_of(name);
      return !moving.contains(name) &&
             (staying.contains(name) || (runtime && !runtime->framework_module.empty()));
    };
    is_settled = std::erase_if(libraries, [&](const std::string& name) {
                   return std::ranges::any_of(facts.member(name)->elf->needed, is_out_of_reach);
                 }) == 0;
  }
}

}  // namespace

std::set<std::string> shared_members(const std::vector<const Facts*>& wheels, const policy::Policy& policy) {
  const Facts& first = *wheels.front();
  const auto is_in_all = [&](const Member& member) {
    return !member.is_folder() && !is_data_folder(split_once(member.name, "/").first) &&
           std::ranges::all_of(wheels, [&](const Facts* other) {
             const Member* twin = other->member(member.name);
             return twin && twin->sha256 == member.sha256;
           });
  };
  std::set<std::string> shared;
  for (const Member& member : first.members) {
    if (!is_plain_library(member) || !is_in_all(member)) continue;
    const bool is_bundled = is_in_folder_of_bundled(member) || is_vendors_library(member, first, policy) ||
                            policy::public_name(member.name) != base_name(member.name);
    if (is_bundled || wheels.size() > 1) shared.insert(member.name);
  }
  keep_only_self_contained(shared, first, policy);
  if (shared.empty()) return shared;
  for (const Member& member : first.members) {
    const bool is_data =
        !member.is_host_binary() && (is_in_folder_of_bundled(member) || is_runtime_data(member.name, policy));
    if (is_data && !member.name.ends_with(".py") && is_in_all(member)) shared.insert(member.name);
  }
  return shared;
}

std::optional<pep::Version> pinned_libraries(const pep::WheelName& name, const Strings& requirements) {
  for (const pep::Requirement& requirement : pep::valid_requirements(requirements)) {
    const std::string versions = requirement.versions.text();
    if (requirement.name != name.libraries_project() || !requirement.marker.empty() ||
        !versions.starts_with("=="))
      continue;
    auto pin = pep::Version::parse(versions.substr(2));
    // The specifier's text has lost its trailing zeros, and messages should not.
    if (pin && pin->without_local() == name.version.without_local()) pin->release = name.version.release;
    return pin;
  }
  return std::nullopt;
}

std::optional<pep::Version> pinned_libraries(const Facts& facts) {
  return facts.name && facts.metadata ? pinned_libraries(*facts.name, facts.metadata->all("Requires-Dist"))
                                      : std::nullopt;
}

bool holds_libraries_of(const pep::WheelName& name, const pep::Version& pin, const pep::WheelName& other,
                        const policy::Platforms& platforms) {
  return other.project() == name.libraries_project() && other.version == pin && !other.is_sdist() &&
         can_be_installed_together(name, other, platforms);
}

const Facts* libraries_among(const std::vector<const Facts*>& others, const Facts& wheel) {
  const auto pin = pinned_libraries(wheel);
  const auto found = std::ranges::find_if(others, [&](const Facts* other) {
    return pin && other->name->project() == wheel.name->libraries_project() && other->name->version == *pin;
  });
  return found == others.end() ? nullptr : *found;
}

Paths libraries_beside(const fs::path& wheel, const policy::Platforms& platforms) {
  Paths candidates = sys::list_folder(sys::normal(wheel).parent_path(), "*.whl");
  std::erase_if(candidates, [](const fs::path& file) {
    return !pep::WheelName::may_be_of_shared_libraries(file.filename().native());
  });
  if (candidates.empty() || wheel.extension() != ".whl") return {};
  const Facts facts = read_outline(sys::File::open(wheel), wheel.filename());
  const auto pin = pinned_libraries(facts);
  std::erase_if(candidates, [&](const fs::path& file) {
    const auto name = pep::WheelName::try_parse(file.filename().native());
    return !pin || !name || !holds_libraries_of(*facts.name, *pin, *name, platforms);
  });
  if (candidates.empty()) return {};
  // Installers take the highest build tag.
  return {std::ranges::max(candidates, {}, [](const fs::path& file) {
    return dotted_numbers(pep::WheelName::parse(file.filename().native()).build);
  })};
}

}  // namespace wheelsmith::wheel
