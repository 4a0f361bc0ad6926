#include "policy/gpus.hpp"

#include <ranges>
#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "gpu/mentions.hpp"

namespace wheelsmith::policy {
namespace {

using gpu::Family;

constexpr std::string_view jetson_machine = "aarch64";

/// Splits "gfx942+gfx950" but neither "9.0+PTX" nor "gfx90a:xnack+".
Strings split_targets(std::string_view value) {
  Strings names;
  for (const std::string& part : split(value, '+')) {
    if (!names.empty() && (part.empty() || part[0] == ':' || lower(part) == "ptx")) {
      names.back() += "+" + part;
    } else {
      names.push_back(part);
    }
  }
  return names;
}

unsigned sm_number(const std::string& name, const Value& where) {
  const auto target = gpu::Target::parse(name);
  if (!target || target->family != Family::Cuda)
    where.refuse(fmt("'{}' is not a target such as sm_87", name));
  return target->sm();
}

GpuSigns read_signs(const Value& table) {
  table.allow_only({"calls", "static_runtime", "opens", "modules", "compilers"});
  return {.calls = table["calls"].texts(),
          .static_runtime = table["static_runtime"].texts(),
          .opens = table["opens"].texts(),
          .modules = table["modules"].texts(),
          .compilers = table["compilers"].texts()};
}

}  // namespace

Gpus::Gpus(const Value& document) {
  document.allow_only({"amd", "nvidia"});
  document["amd"].allow_only(
      {"targets", "families", "generic", "legacy_wheels", "data_files", "kernel_folders", "signs"});
  document["nvidia"].allow_only({"targets", "machines", "jetson", "renamed", "signs"});
  for (const auto& [name, number] : document["amd"]["targets"].fields())
    amd_targets_[name] = number.integer();
  for (const auto& [name, members] : document["amd"]["families"].fields())
    amd_families_[name] = members.texts();
  for (const auto& [name, members] : document["amd"]["generic"].fields())
    amd_generic_[name] = members.texts();
  amd_legacy_wheels_ = document["amd"]["legacy_wheels"].texts();
  amd_data_files_ = document["amd"]["data_files"].texts();
  for (const auto& [name, table] : document["amd"]["kernel_folders"].fields()) {
    table.allow_only({"library", "targets"});
    amd_kernel_folders_.push_back(
        {.name = name, .library = table.at("library").text(), .targets = table.at("targets").texts()});
  }
  amd_signs_ = read_signs(document["amd"]["signs"]);
  nvidia_signs_ = read_signs(document["nvidia"]["signs"]);
  nvidia_targets_ = document["nvidia"]["targets"].texts();
  for (const auto& [name, toolkit] : document["nvidia"]["jetson"].fields())
    jetson_targets_[sm_number(name, toolkit)] = dotted_numbers(toolkit.text());
  for (const auto& [name, later] : document["nvidia"]["renamed"].fields())
    renamed_targets_[sm_number(name, later)] = sm_number(later.text(), later);
  cuda_machines_ = document["nvidia"]["machines"].texts();
}

Strings Gpus::amd_targets_named_by(std::string_view file) const {
  Strings names;
  for (const std::string& word : gpu::gfx_words_in(file)) {
    if (word.size() > 4 && is_digit(word[3]) && word.ends_with('x')) {
      const std::string pattern = "gfx" + replace_all(word.substr(3), "x", "?");
      for (const std::string& known : amd_targets()) {
        if (matches(pattern, known)) names.push_back(known);
      }
      continue;
    }
    // Such a count has two digits or more; with one, it would be a target that is not known yet.
    std::string name = word;
    for (const auto& [known, number] : amd_targets_) {
      if (word.starts_with(known) && word.size() >= known.size() + 2) name = known;
    }
    if (gpu::Target::parse(name)) names.push_back(name);
  }
  return names;
}

std::string Gpus::legacy_wheel_for(const Strings& targets) const {
  Strings names = amd_legacy_wheels_;
  append(names, std::views::keys(amd_families_));
  for (const std::string& name : names) {
    const Strings members = amd_families_.contains(name) ? amd_families_.at(name) : Strings{name};
    const auto is_member = [&](const std::string& target) { return contains(members, target); };
    if (!targets.empty() && std::ranges::all_of(targets, is_member)) return name;
  }
  return "";
}

Strings Gpus::arch_names() const {
  Strings names = nvidia_targets_;
  append(names, amd_targets());
  append(names, std::views::keys(amd_families_));
  append(names, mapped(cuda_machines_, [](const std::string& machine) { return "cuda-" + machine; }));
  names.emplace_back("cpu");
  return names;
}

gpu::Targets Gpus::parse_targets(const Strings& names) const {
  gpu::Targets targets;
  for (const std::string& name : names) {
    const auto* family =
        find_by(amd_families_, [](const auto& entry) { return lower(entry.first); }, lower(trim(name)));
    for (const std::string& member : family ? family->second : Strings{name}) {
      const auto target = gpu::Target::parse(member);
      const bool known =
          target && (target->family == Family::Rocm ? amd_targets_.contains(target->name)
                                                    : contains(nvidia_targets_, target->gpu_name()));
      if (!known) {
        fail("'{}' is not a known GPU target; {}to add a new one, list it in gpus.toml in --config-dir",
             member, did_you_mean(member, arch_names()));
      }
      if (!targets.empty() && targets.front().family != target->family) {
        fail("{} and {} cannot share a wheel: one is NVIDIA's and one AMD's", targets.front().name,
             target->name);
      }
      add_unique(targets, *target);
    }
  }
  return targets;
}

Arch Gpus::parse_arch(std::string_view value) const {
  const std::string name = lower(trim(value));
  if (name == "cpu") return {.label = name};
  for (const std::string& machine : cuda_machines_) {
    if (name == "cuda-" + machine) return {.family = Family::Cuda, .machine = machine, .label = name};
  }
  gpu::Targets targets = parse_targets(split_targets(name));
  std::ranges::sort(targets, {},
                    [](const gpu::Target& target) { return std::pair(target.name.size(), target.text()); });
  const Strings names = mapped(targets, &gpu::Target::text);
  const auto* family = find_by(amd_families_, [](const auto& entry) { return entry.second; }, names);
  return {.family = targets.front().family,
          .targets = targets,
          .label = family && names.size() > 1 ? family->first : join(names, "+")};
}

std::vector<Arch> Gpus::parse_archs(const Strings& values) const {
  return mapped(split_commas(values), [&](const std::string& value) { return parse_arch(value); });
}

std::vector<Arch> Gpus::parse_archs_with_targets(const Strings& values) const {
  std::vector<Arch> archs;
  for (const Arch& arch : parse_archs(values)) {
    if (arch.targets.empty()) fail("'{}' is no GPU; name targets such as sm_90 or gfx950", arch.label);
    if (!find_by(archs, &Arch::label, arch.label)) archs.push_back(arch);
  }
  return archs;
}

bool Gpus::amd_code_runs_on(const gpu::Target& code, const gpu::Target& target) const {
  const auto generic = amd_generic_.find(code.name);
  if (generic == amd_generic_.end() ? code.name != target.name : !matches_any(generic->second, target.name))
    return false;
  // Code that leaves a feature out serves both of its settings.
  return std::ranges::none_of(split(target.features, ':'), [&](const std::string& wanted) {
    return !wanted.empty() && code.features.contains(wanted.substr(0, wanted.size() - 1)) &&
           !code.features.contains(wanted);
  });
}

bool Gpus::nvidia_code_runs_on(const gpu::Image& image, const gpu::Target& target,
                               std::string_view toolkit) const {
  const gpu::Target& code = image.target;
  const auto current = [&](unsigned sm) {
    return renamed_targets_.contains(sm) ? renamed_targets_.at(sm) : sm;
  };
  const bool same_gpu = current(code.sm()) == current(target.sm());
  if (code.suffix() == "a") return same_gpu;
  if (target.suffix() == "a" || (target.suffix() == "f" && code.suffix() != "f")) return false;
  if (same_gpu) return true;
  if (code.sm() > target.sm()) return false;
  if (image.is_ptx && code.suffix().empty()) return true;
  const auto jetson = jetson_targets_.find(target.sm());
  const bool stands_apart =
      jetson != jetson_targets_.end() && (jetson->second.empty() || dotted_numbers(toolkit) < jetson->second);
  return code.sm() / 10 == target.sm() / 10 && !stands_apart && !jetson_targets_.contains(code.sm());
}

bool Gpus::runs_on(const gpu::Image& image, const gpu::Target& target, std::string_view toolkit) const {
  if (image.target.family != target.family) return false;
  return target.family == Family::Cuda ? nvidia_code_runs_on(image, target, toolkit)
                                       : amd_code_runs_on(image.target, target);
}

bool Gpus::may_be_chosen(const gpu::Image& image, const std::vector<gpu::Image>& all,
                         const gpu::Target& gpu) const {
  if (image.target.family != gpu.family) return false;
  const auto any_that_runs = [&](const auto& is_wanted) {
    return std::ranges::any_of(
        all, [&](const gpu::Image& other) { return is_wanted(other) && runs_on(other, gpu); });
  };
  if (gpu.family == Family::Rocm) {
    // Code for one setting of a feature leaves the other setting to generic code.
    return runs_on(image, gpu) &&
           (image.target.name == gpu.name || !any_that_runs([&](const gpu::Image& other) {
              return other.target.name == gpu.name && other.target.features.empty();
            }));
  }
  const unsigned sm = image.target.sm();
  // Whether a driver takes another minor's code on a Jetson, or a Jetson's elsewhere, is not settled.
  const bool may_run =
      runs_on(image, gpu) || (image.target.suffix() != "a" && sm / 10 == gpu.sm() / 10 && sm <= gpu.sm());
  return may_run && !any_that_runs([&](const gpu::Image& other) {
           return other.is_ptx == image.is_ptx ? other.target.sm() > sm : image.is_ptx && !gpu.with_ptx;
         });
}

std::vector<gpu::Image> Gpus::images_for(const std::vector<gpu::Image>& images,
                                         const gpu::Targets& gpus) const {
  std::vector<gpu::Image> distinct;
  for (const gpu::Image& image : images) add_unique(distinct, image);
  std::vector<gpu::Image> kept = images;
  std::erase_if(kept, [&](const gpu::Image& image) {
    return std::ranges::none_of(gpus, [&](gpu::Target gpu) {
      // sm_90a names a kind of code. The GPU that runs it runs sm_90's too.
      gpu.name = gpu.gpu_name();
      return may_be_chosen(image, distinct, gpu);
    });
  });
  return kept;
}

std::vector<gpu::Image> Gpus::images_to_keep(const std::vector<gpu::Image>& images,
                                             const gpu::Targets& targets, std::string_view machine) const {
  // The images may be for a GPU that is not known yet.
  gpu::Targets candidates = mapped(images, &gpu::Image::target);
  for (const std::string& name : nvidia_targets_) {
    const gpu::Target gpu = {.family = Family::Cuda, .name = name};
    if (!renamed_targets_.contains(gpu.sm()) && (machine == jetson_machine || !is_jetson(gpu)))
      candidates.push_back(gpu);
  }
  gpu::Targets recipients = targets;
  for (const gpu::Target& target : targets) {
    for (const gpu::Target& later : candidates) {
      if (target.family == Family::Cuda && later.family == Family::Cuda && later.sm() > target.sm() &&
          later.sm() / 10 == target.sm() / 10)
        add_unique(recipients,
                   {.family = Family::Cuda, .name = later.gpu_name(), .with_ptx = target.with_ptx});
    }
  }
  return images_for(images, recipients);
}

std::optional<gpu::Image> Gpus::loose_image(const elf::Layout& file) const {
  if (file.identity.machine == EM_CUDA) {
    // CUDA's ELF ABI version 8 moved the SM number up by a byte.
    const std::uint32_t sm = (file.abi_version >= 8 ? file.flags >> 8U : file.flags) & 0xFFU;
    return gpu::Image{.target = {.family = Family::Cuda, .name = fmt("sm_{}", sm)}};
  }
  if (file.identity.machine != EM_AMDGPU) return std::nullopt;
  const auto* known =
      find_by(amd_targets_, [](const auto& entry) { return entry.second; }, file.flags & 0xFFU);
  return gpu::Image{.target = {.name = known ? known->first : fmt("amdgpu-{:#x}", file.flags & 0xFFU)}};
}

}  // namespace wheelsmith::policy
