#include "compare/losses.hpp"

#include <ranges>

#include "base/glob.hpp"
#include "base/text.hpp"
#include "policy/pythons.hpp"

namespace wheelsmith::compare {
namespace {

using Images = std::vector<gpu::Image>;

Images all_images(const GpuCode& code) {
  Images all;
  for (const Images& images : std::views::values(code)) {
    for (const gpu::Image& image : images) add_unique(all, image);
  }
  return all;
}

bool runs_any(const Images& images, const gpu::Target& gpu, const policy::Gpus& gpus) {
  return std::ranges::any_of(images, [&](const gpu::Image& image) { return gpus.runs_on(image, gpu); });
}

/// Code also serves GPUs that it does not name, as sm_80's serves sm_86. A Jetson counts only if it is named.
gpu::Targets gpus_served(const Images& images, const policy::Gpus& gpus) {
  gpu::Targets served = gpus.nvidia_gpus();
  std::erase_if(served, [&](const gpu::Target& gpu) { return gpus.is_jetson(gpu); });
  for (const std::string& name : gpus.amd_targets()) served.push_back({.name = name});
  // Code for one setting of a feature does not serve the GPU as a whole.
  Images plain = images;
  std::erase_if(plain, [](const gpu::Image& image) { return !image.target.features.empty(); });
  std::erase_if(served, [&](const gpu::Target& gpu) { return !runs_any(plain, gpu, gpus); });
  for (const gpu::Image& image : images) {
    gpu::Target gpu = image.target;
    gpu.name = gpu.gpu_name();
    add_unique(served, gpu);
  }
  std::erase_if(served, [&](const gpu::Target& gpu) {
    return gpu.name.ends_with("-generic") || !runs_any(images, gpu, gpus);
  });
  std::ranges::sort(served, target_precedes, &gpu::Target::text);
  return served;
}

Strings lost_between(const Images& before, const Images& now, const policy::Gpus& gpus) {
  Strings lost;
  for (const gpu::Target& gpu : gpus_served(before, gpus)) {
    if (!runs_any(now, gpu, gpus)) lost.push_back(gpu.text());
  }
  const auto reaches_later_gpus = [](const gpu::Image& it) {
    return it.is_ptx && it.target.suffix().empty();
  };
  if (std::ranges::any_of(before, reaches_later_gpus) && std::ranges::none_of(now, reaches_later_gpus))
    lost.emplace_back("later GPUs (PTX)");
  return lost;
}

/// Whether the first half of a library's name also starts another's, as with "libops_cuda120" and
/// "libops_cuda124".
bool is_named_like(std::string_view library, std::string_view other) {
  const std::string_view name = base_name(library);
  const size_t prefix = name.starts_with("lib") ? 3 : 0;
  return base_name(other).starts_with(name.substr(0, prefix + ((name.size() - prefix + 1) / 2)));
}

/// Returns the libraries that may have an old one's code. One that is still there can only have handed some
/// to a new one that is named after it, as "_C_sm80" is after "_C". One that is gone is replaced by those
/// with similar names, or else it may have been renamed to any new one for the same vendor's GPUs.
GpuCode successors_of(const std::string& library, const GpuCode& older, const GpuCode& newer) {
  const bool is_still_there = newer.contains(library);
  GpuCode named;
  GpuCode added;
  for (const auto& [name, images] : newer) {
    const bool is_new = !older.contains(name);
    const bool is_offshoot = name == library || (is_new && base_name(name).starts_with(base_name(library)));
    if (is_still_there ? is_offshoot : is_named_like(library, name)) named[name] = images;
    if (is_new && !images.empty() && !older.at(library).empty() &&
        images.front().target.family == older.at(library).front().target.family)
      added[name] = images;
  }
  return named.empty() ? added : named;
}

/// Those that are gone, unless something new has the same last part.
Strings gone_from(const std::set<std::string>& before, const std::set<std::string>& now, char separator) {
  const auto last_part = [&](const std::string& name) { return name.substr(name.rfind(separator) + 1); };
  std::set<std::string> moved;
  for (const std::string& name : now) {
    if (!before.contains(name)) moved.insert(last_part(name));
  }
  Strings gone;
  for (const std::string& name : before) {
    // archive/module-missing finds Python files that are gone and still imported.
    const bool is_source = matches_any({"*[*].py", "*[*].pyc", "*[*].pyi"}, name);
    if (!now.contains(name) && !moved.contains(last_part(name)) && !is_source) gone.push_back(name);
  }
  return gone;
}

}  // namespace

Strings lost_gpus(const Profile& older, const Profiles& newer, const policy::Gpus& gpus) {
  if (older.gpu_code.empty()) return {};
  Profile together;
  for (const Profile* wheel : newer) {
    if (wheel->unread_libraries && !older.unread_libraries) return {};
    together.add_libraries(wheel->gpu_code);
  }
  const GpuCode& now = together.gpu_code;
  const Strings lost_everywhere = lost_between(all_images(older.gpu_code), all_images(now), gpus);
  Strings lost = lost_everywhere;
  for (const auto& [library, before] : older.gpu_code) {
    const GpuCode successors = successors_of(library, older.gpu_code, now);
    if (successors.empty()) continue;
    const Images images = all_images(successors);
    for (const std::string& gpu : lost_between(before, images, gpus)) {
      if (!contains(lost_everywhere, gpu))
        lost.push_back(fmt("{} in {}", gpu, library.empty() ? "its loose kernels" : library));
    }
  }
  return lost;
}

Strings gpus_left_with_ptx(const Profile& older, const Profile& newer, const policy::Gpus& gpus) {
  const auto machine_code = [](const Profile& wheel) {
    Images images = all_images(wheel.gpu_code);
    std::erase_if(images, [](const gpu::Image& image) { return image.is_ptx; });
    return images;
  };
  Strings names;
  for (const gpu::Target& gpu : gpus_served(machine_code(older), gpus)) {
    if (!runs_any(machine_code(newer), gpu, gpus) && runs_any(all_images(newer.gpu_code), gpu, gpus))
      names.push_back(gpu.text());
  }
  return names;
}

std::vector<pep::Python> pythons_served(const Profile& wheel, const policy::Policy& policy) {
  std::vector<pep::Python> pythons = wheel.name->pythons();
  std::erase_if(pythons, [&](pep::Python python) { return !wheel.serves(python); });
  if (pythons.size() <= 2) return pythons;
  const std::vector<pep::Python> known = policy::known_pythons(policy.config);
  const unsigned oldest = wheel.serves({.minor = 0}) ? std::ranges::min(known).minor : 0;
  std::erase_if(pythons, [&](pep::Python python) {
    // A pure wheel also installs on free-threaded Pythons, which its authors have not promised.
    return python.minor < oldest || python.minor > std::ranges::max(known).minor ||
           (python.free_threaded && (!contains(known, python) || contains(wheel.name->abis, "none")));
  });
  return pythons;
}

std::map<std::string, std::vector<pep::Python>> lost_pythons(const Profiles& older, const Profiles& newer,
                                                             const policy::Policy& policy) {
  std::map<std::string, std::vector<pep::Python>> lost;
  for (const Profile* old : older) {
    for (const pep::Python python : pythons_served(*old, policy)) {
      const auto serves_it = [&](const Profile* it) {
        return it->installs_on(old->system) && it->serves(python);
      };
      if (std::ranges::none_of(newer, serves_it)) add_unique(lost[old->system], python);
    }
  }
  for (auto& pythons : std::views::values(lost)) std::ranges::sort(pythons);
  return lost;
}

Strings lost_contents(const Profile& older, const Profile& newer) {
  Strings gone = gone_from(older.extension_modules, newer.extension_modules, '.');
  append(gone, gone_from(older.file_kinds, newer.file_kinds, '/'));
  return gone;
}

}  // namespace wheelsmith::compare
