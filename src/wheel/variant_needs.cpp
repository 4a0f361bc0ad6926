#include "wheel/variant_needs.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/scanner.hpp"
#include "base/text.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::wheel {
namespace {

gpu::Target nvidia_gpu(unsigned sm) { return {.family = gpu::Family::Cuda, .name = fmt("sm_{}", sm)}; }

}  // namespace

// A slimmed wheel keeps some code for other GPUs, so its binaries cannot tell this.
gpu::Targets gpus_meant_for(const pep::Version& version, const Origin& origin, const policy::Gpus& gpus) {
  gpu::Targets named;
  for (const std::string& part :
       origin.slimmed_for.empty() ? pep::LocalVersion(version).parts() : origin.slimmed_for) {
    for (const std::string& name : gpus.amd_targets_named_by(part)) add_unique(named, {.name = name});
    Scanner in(part);
    if (!in.accept("sm_") && !in.accept("sm")) continue;
    if (auto target = gpu::Target::parse(fmt("sm_{}", in.take_while(is_digit)))) {
      target->with_ptx = lower(part).contains("ptx");
      add_unique(named, *target);
    }
  }
  return named;
}

VariantNeeds::VariantNeeds(const std::vector<const Facts*>& parts, const policy::Policy& policy,
                           const Origin& origin)
    : policy_(&policy),
      rules_(policy.config),
      named_(gpus_meant_for(parts.front()->name->version, origin, policy.gpus)) {
  for (gpu::Target& gpu : named_) has_asked_for_ptx_ |= std::exchange(gpu.with_ptx, false);
  // nvcc links the runtime statically unless it is told otherwise, and then no library's name shows its
  // version.
  auto toolkit = parts.front()->name->local().cuda_version();
  if (toolkit.empty()) toolkit = dotted_numbers(origin.cuda_version);
  if (!toolkit.empty()) driver_for_libraries_ = {toolkit.front(), 0};
  for (const Facts* part : parts) {
    for (const Member& member : part->members) {
      if (!member.elf) continue;
      if (policy.vendors.is_bundled_runtime(member.name, parts.front()->name->project())) {
        note_library(policy::public_name(member.name));
        continue;
      }
      for (const std::string& name : member.elf->needed) note_library(policy::public_name(name));
      append(containers_, member.device_code);
    }
  }
  // Loose kernels are one file for each GPU, so together they count as one container.
  gpu::Container loose;
  for (const Member& member :
       containers_.empty() ? std::span(parts.front()->members) : std::span<const Member>()) {
    if (const auto image = member.elf ? policy.gpus.loose_image(*member.elf) : std::nullopt)
      add_unique(loose.images, *image);
  }
  if (!loose.images.empty()) containers_.push_back(loose);
  for (const gpu::Container& container : containers_) {
    for (const gpu::Image& image : container.images) add_unique(families_, image.target.family);
  }
}

void VariantNeeds::note_library(std::string_view name) {
  const policy::Runtime* runtime = policy_->vendors.runtime_of(name);
  const auto family = runtime ? gpu::parse_family(runtime->vendor) : std::nullopt;
  if (policy_->vendors.is(policy::Role::Driver, name)) add_unique(families_, gpu::Family::Cuda);
  if (!family) return;
  add_unique(families_, *family);
  const auto toolkits = mapped(runtime->toolkits_with(name), dotted_numbers);
  if (family == gpu::Family::Cuda && !toolkits.empty())
    driver_for_libraries_ = std::max(driver_for_libraries_, {std::ranges::min(toolkits).at(0), 0});
}

double VariantNeeds::coverage_of(const gpu::Target& gpu) const {
  const auto count = std::ranges::count_if(containers_, [&](const gpu::Container& container) {
    return std::ranges::any_of(container.images,
                               [&](const gpu::Image& image) { return policy_->gpus.runs_on(image, gpu); });
  });
  return count == 0 ? 0 : static_cast<double>(count) / static_cast<double>(containers_.size());
}

policy::DriverVersion VariantNeeds::driver_for(const gpu::Targets& gpus) const {
  policy::DriverVersion oldest =
      std::max(driver_for_libraries_, rules_.driver_for({.target = nvidia_gpu(0)}));
  for (const gpu::Container& container : containers_) {
    for (const gpu::Image& image : policy_->gpus.images_for(container.images, gpus))
      oldest = std::max(oldest, rules_.driver_for(image));
  }
  // A machine's driver knows its own GPU, so only the oldest of the GPUs sets a bound.
  const auto firsts = mapped(gpus, [&](const gpu::Target& gpu) { return rules_.first_driver_for(gpu.sm()); });
  return firsts.empty() ? oldest : std::max(oldest, std::ranges::min(firsts));
}

std::optional<gpu::Target> VariantNeeds::gpu_named_by(const std::string& value) {
  const auto [number, kind] = split_once(value, "_");
  if (kind == "real" || kind == "virtual") return gpu::Target::parse(fmt("sm_{}", number));
  return value.starts_with("gfx") ? gpu::Target::parse(value) : std::nullopt;
}

Strings VariantNeeds::gpus_wrongly_admitted(const Strings& values) const {
  Strings names;
  for (const gpu::Target& gpu : policy_->gpus.nvidia_gpus()) {
    const bool is_admitted = std::ranges::any_of(values, [&](const std::string& value) {
      const auto named = gpu_named_by(value);
      return named && named->family == gpu.family && named->sm() / 10 == gpu.sm() / 10 &&
             named->sm() < gpu.sm() && coverage_of(*named) > 0;
    });
    if (is_admitted && !policy_->gpus.is_jetson(gpu) && coverage_of(gpu) == 0) names.push_back(gpu.name);
  }
  return names;
}

bool VariantNeeds::is_made_for(const gpu::Target& gpu) const {
  return named_.empty() ? mostly_serves(gpu) : contains(named_, gpu) && coverage_of(gpu) > 0;
}

bool VariantNeeds::claims_ptx(const gpu::Image& ptx) const {
  const auto count = std::ranges::count_if(containers_, [&](const gpu::Container& container) {
    return std::ranges::any_of(container.images, [&](const gpu::Image& image) {
      return image.is_ptx && image.target.suffix().empty() && image.target.sm() <= ptx.target.sm();
    });
  });
  const bool may_be_left_over = !named_.empty() && !has_asked_for_ptx_;
  return static_cast<size_t>(count) * (may_be_left_over ? 1 : 2) >= containers_.size();
}

Strings VariantNeeds::caveats() const {
  if (!uses(gpu::Family::Cuda)) return {};
  const std::vector<gpu::Image> claimed = main_images();
  Strings left_out;
  for (const gpu::Container& container :
       named_.empty() ? std::span(containers_) : std::span<const gpu::Container>()) {
    for (const gpu::Image& image : container.images) {
      const gpu::Target gpu = nvidia_gpu(image.target.sm());
      if (!is_made_for(gpu)) add_unique(left_out, gpu.name);
    }
  }
  Strings notes;
  if (!left_out.empty())
    notes.push_back(
        fmt("it does not claim {}, which fewer than half of its fat binaries serve; a wheel that is slimmed "
            "for such a GPU does",
            join(left_out, ", ")));
  if (driver_for_libraries_.empty() && !claimed.empty() &&
      claimed.front().target.sm() >= rules_.first_sm_of_one_format())
    notes.emplace_back(
        "neither its code nor its libraries show which CUDA compiled it, so its driver bound may be too "
        "low; a local version such as +cu130 would tell");
  return notes;
}

std::vector<gpu::Image> VariantNeeds::main_images() const {
  auto images = mapped(named_, [](const gpu::Target& gpu) { return gpu::Image{.target = gpu}; });
  for (const gpu::Container& container : containers_) {
    for (const gpu::Image& image : container.images) {
      const bool is_cuda = image.target.family == gpu::Family::Cuda;
      add_unique(images,
                 {.target = is_cuda ? nvidia_gpu(image.target.sm()) : gpu::Target{.name = image.target.name},
                  .is_ptx = image.is_ptx});
    }
  }
  std::erase_if(images, [&](const gpu::Image& image) {
    return image.is_ptx ? !claims_ptx(image) : !is_made_for(image.target);
  });
  std::ranges::sort(images, {}, [](const gpu::Image& image) {
    return std::tuple(image.is_ptx, image.target.name.size(), image.target.name);
  });
  return images;
}

pep::VariantFile VariantNeeds::describe_cuda() const {
  const std::vector<gpu::Image> images = main_images();
  if (images.empty() && !containers_.empty())
    fail<Rejected>("no GPU has code in most of its fat binaries; slim it for each GPU first");
  const policy::DriverVersion driver = driver_for(mapped(images, &gpu::Image::target));
  std::string label = "cu" + replace_all(dotted(driver), ".", "");
  Strings values;
  for (const gpu::Image& image : images) {
    const unsigned sm = image.target.sm();
    label += fmt("_{}{}", image.is_ptx ? "ptx" : "sm", sm);
    values.push_back(fmt("{}_{}", sm, image.is_ptx ? "virtual" : "real"));
    // The provider knows PTX only for the first GPU of a major version.
    if (image.is_ptx && sm % 10 != 0) add_unique(values, fmt("{}_real", sm));
  }
  std::ranges::sort(values);
  const policy::WheelVariants::Provider& provider = rules_.provider_for(gpu::Family::Cuda);
  pep::VariantProperties properties = {{provider.name, {{provider.driver_feature, {dotted(driver)}}}}};
  if (!values.empty()) properties[provider.name][provider.targets_feature] = values;
  return rules_.file_for(label, properties);
}

pep::VariantFile VariantNeeds::describe_rocm() const {
  Strings values = policy_->gpus.amd_targets();
  std::erase_if(values, [&](const std::string& name) { return !is_made_for({.name = name}); });
  if (values.empty()) fail<Rejected>("it uses ROCm, but its own code does not tell which GPUs it serves");
  const policy::WheelVariants::Provider& provider = rules_.provider_for(gpu::Family::Rocm);
  // A file name has room for only so many targets.
  constexpr size_t most_in_label = 8;
  const std::string label =
      values.size() <= most_in_label ? join(values, "_") : "gfx_" + sys::fingerprint(values).substr(0, 8);
  return rules_.file_for(label, {{provider.name, {{provider.targets_feature, values}}}});
}

pep::VariantFile VariantNeeds::describe() const {
  if (families_.size() > 1) fail<Rejected>("it uses both CUDA and ROCm, and a variant would need both GPUs");
  if (families_.empty()) return rules_.file_for(std::string(pep::null_label), {});
  return uses(gpu::Family::Cuda) ? describe_cuda() : describe_rocm();
}

}  // namespace wheelsmith::wheel
