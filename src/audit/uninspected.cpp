#include "audit/uninspected.hpp"

#include "audit/requirements.hpp"
#include "base/text.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::audit {
namespace {

/// "arrow" for "libarrow_python.so.27", and "torch" for "pytorch".
std::string core_of(std::string_view name) {
  std::string word = lower(name.substr(0, name.find_first_of("._-", 1)));
  for (const std::string_view prefix : {"_", "lib", "py"}) {
    if (word.starts_with(prefix)) word.erase(0, prefix.size());
  }
  return word;
}

bool resembles(const std::string& project, std::string_view file) {
  constexpr size_t shortest = 3;
  const std::string core = core_of(file);
  return core.size() >= shortest && std::ranges::any_of(split(project, '-'), [&](const std::string& part) {
           const std::string word = core_of(part);
           return word.contains(core) || (word.size() >= shortest && core.starts_with(word));
         });
}

bool is_a_vendors_folder(const Subject& wheel, const std::string& top) {
  return std::ranges::any_of(wheel.policy.vendors.runtimes(), [&](const policy::Runtime& runtime) {
    return std::ranges::any_of(runtime.wheels, [&](const policy::Runtime::Wheel& home) {
      return home.folder.starts_with(top + "/");
    });
  });
}

/// The top-level folders of the search path that are not this wheel's.
Strings folders_of_others(const Subject& wheel, const elf::Link& link) {
  Strings folders;
  for (const std::string& folder : link.looked_in) {
    if (!wheel::is_installed_path(fs::path(folder + "/").lexically_normal().native())) continue;
    const std::string top(split_once(wheel::shown_path(folder), "/").first);
    if (!wheel.facts.has_folder(top)) add_unique(folders, top);
  }
  return folders;
}

/// Such a package may depend on the vendor's wheels, or carry their libraries itself.
bool is_built_on(const std::string& project, const policy::Runtime& runtime, const std::string& library) {
  const Strings toolkits = runtime.toolkits_with(library);
  if (const auto cuda = pep::cuda_version_in(project); !cuda.empty())
    return contains(toolkits, std::to_string(cuda[0]));
  return contains(split(project, '-'), runtime.vendor) || contains(split(project, '-'), "gpu");
}

}  // namespace

Strings uninspected_providers(const Subject& wheel, const elf::Link& link, bool comes_with_frameworks) {
  const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(link.name);
  const Strings folders = folders_of_others(wheel, link);
  // A package that seems to have one of the file's missing libraries may have the others too.
  Strings signs = folders;
  for (const elf::Link& other : wheel.links) {
    if (other.from.elf == link.from.elf && other.route == elf::Link::Route::Missing &&
        (other.name == link.name || (!runtime && !wheel.policy.vendors.runtime_of(other.name))))
      signs.push_back(other.name);
  }
  const bool leads_to_unknown =
      std::ranges::any_of(folders, [&](const std::string& top) { return !is_a_vendors_folder(wheel, top); });
  Strings likely;
  Strings possible;
  for (const pep::Requirement* requirement : uninspected_requirements(wheel)) {
    const std::string& project = requirement->name;
    if (wheel::pinned_libraries(wheel.facts) && project == wheel.facts.name->libraries_project())
      return {project};
    if (const policy::Runtime* known = runtime_named_by(wheel, *requirement)) {
      // A vendor's wheel can gain a library that its profile does not list yet.
      const bool is_unlisted = !runtime && core_of(link.name) == known->name;
      if (is_unlisted || (comes_with_frameworks && !known->framework_module.empty() && known != runtime))
        likely.push_back(project);
    } else if (std::ranges::any_of(signs,
                                   [&](const std::string& sign) { return resembles(project, sign); }) ||
               (runtime && is_built_on(project, *runtime, link.name))) {
      likely.push_back(project);
    } else if (!runtime && leads_to_unknown && !needs_an_extra(*requirement)) {
      possible.push_back(project);
    }
  }
  return likely.empty() ? possible : likely;
}

}  // namespace wheelsmith::audit
