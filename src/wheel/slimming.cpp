#include "wheel/slimming.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"

namespace wheelsmith::wheel {
namespace {

class Slimmer {
 public:
  Slimmer(const Facts& facts, const gpu::Targets& gpus, const policy::Policy& policy)
      : facts_(&facts), gpus_(&gpus), policy_(&policy), result_{.unserved = gpus} {
    if (facts.name && join(facts.name->platforms, ".").contains("aarch64")) machine_ = "aarch64";
  }

  Slimming run() && {
    for (const Member& member : facts_->members) {
      if (const auto image = member.elf ? policy_->gpus.loose_image(*member.elf) : std::nullopt) {
        consider_kernel(member, *image);
      } else if (!member.elf && is_data_for_other_gpus(member.name)) {
        result_.dropped.push_back(&member);
      }
      if (!member.device_code.empty()) consider_library(member);
      if (is_left_without_code(member)) result_.left_without_code.push_back(&member);
    }
    return std::move(result_);
  }

 private:
  bool is_of_our_vendor(const gpu::Target& target) const { return target.family == gpus_->front().family; }

  std::vector<gpu::Image> to_keep(const std::vector<gpu::Image>& images) const {
    return policy_->gpus.images_to_keep(images, *gpus_, machine_);
  }

  bool is_left_without_code(const Member& member) const {
    if (member.device_code.empty() || member.device_code.begin()->family() != gpus_->front().family ||
        is_vendors_library(member, *facts_, *policy_))
      return false;
    return std::ranges::any_of(*gpus_, [&](const gpu::Target& gpu) {
      return std::ranges::all_of(member.device_code, [&](const gpu::Container& container) {
        return std::ranges::none_of(
            container.images, [&](const gpu::Image& image) { return policy_->gpus.runs_on(image, gpu); });
      });
    });
  }

  void note_served(const std::vector<gpu::Image>& images) {
    std::erase_if(result_.unserved,
                  [&](const gpu::Target& gpu) { return !policy_->gpus.images_for(images, {gpu}).empty(); });
  }

  bool is_data_for_other_gpus(const std::string& path) const {
    if (gpus_->front().family != gpu::Family::Rocm || !path.contains("gfx")) return false;
    const Strings named = policy_->gpus.amd_targets_named_by(path);
    return !named.empty() && is_runtime_data(path, *policy_) &&
           std::ranges::none_of(*gpus_, [&](const gpu::Target& gpu) { return contains(named, gpu.name); });
  }

  void consider_kernel(const Member& member, const gpu::Image& image) {
    if (!is_of_our_vendor(image.target) || !gpu::Target::parse(image.target.name)) return;
    if (to_keep({image}).empty()) result_.dropped.push_back(&member);
    if (!is_runtime_data(member.name, *policy_)) note_served({image});
  }

  void consider_library(const Member& member) {
    const bool is_vendors = is_vendors_library(member, *facts_, *policy_);
    bool links_on_loading = false;
    for (const gpu::Container& container : member.device_code) {
      if (!is_vendors) note_served(container.images);
      links_on_loading = links_on_loading ||
                         (!member.auxiliary_code.empty() &&
                          std::ranges::any_of(to_keep(container.images), &gpu::Image::is_linked_on_loading));
    }
    for (const gpu::Container& container : member.stored_device_code()) {
      if (!is_of_our_vendor(container.images.front().target)) continue;
      std::vector<gpu::Image> kept = to_keep(container.images);
      // That link needs code from every unit, so one without such PTX must serve later GPUs with what it has.
      if (links_on_loading && container.is_relocatable && std::ranges::none_of(kept, &gpu::Image::is_ptx))
        continue;
      prune(member, container, std::move(kept), is_vendors);
    }
  }

  void prune(const Member& member, const gpu::Container& container, std::vector<gpu::Image> kept,
             bool is_vendors) {
    // A runtime may refuse to register an empty container, and then the whole library fails.
    if (kept.empty()) kept = {std::ranges::min(container.images, {}, &gpu::Image::size)};
    if (kept.size() == container.images.size()) return;
    if (is_vendors) {
      add_unique(result_.spared, &member);
    } else if (container.can_be_pruned) {
      result_.pruned[&member].push_back({.container = container, .kept = std::move(kept)});
    } else if (container.size > 0) {
      ++result_.containers_not_understood;
    }
  }

  const Facts* facts_;
  const gpu::Targets* gpus_;
  const policy::Policy* policy_;
  std::string machine_;  ///< Only Jetsons make it matter, so it is empty for any but theirs.
  Slimming result_;
};

}  // namespace

Slimming Slimming::of(const Facts& facts, const gpu::Targets& gpus, const policy::Policy& policy) {
  return Slimmer(facts, gpus, policy).run();
}

std::uint64_t Slimming::saving() const {
  std::uint64_t total = 0;
  for (const Member* member : dropped) total += member->compressed_size;
  for (const auto& [member, prunings] : pruned) {
    const double ratio = packing_ratio(*member);
    for (const gpu::Pruning& pruning : prunings) {
      for (const gpu::Image& image : pruning.container.images) total += packed_size(image, ratio);
      for (const gpu::Image& image : pruning.kept) total -= packed_size(image, ratio);
    }
  }
  return total;
}

bool is_vendors_library(const Member& member, const Facts& facts, const policy::Policy& policy) {
  const policy::Runtime* runtime = policy.vendors.runtime_of(member.name);
  return runtime && (runtime->framework_module.empty() ||
                     policy.vendors.is_bundled_runtime(member.name, facts.name ? facts.name->project() : ""));
}

bool is_runtime_data(std::string_view member, const policy::Policy& policy) {
  return matches_any(policy.gpus.amd_data_files(), member) ||
         std::ranges::any_of(policy.vendors.runtimes(), [&](const policy::Runtime& runtime) {
           return (!runtime.data.folder.empty() && matches(fmt("*/{}/*", runtime.data.folder), member)) ||
                  std::ranges::any_of(runtime.share, [&](const policy::Runtime::Share& share) {
                    return matches(fmt("*/share/{}*", share.path), member);
                  });
         });
}

double packing_ratio(const Member& member) {
  // zstd leaves deflate nothing to gain, and the zeros of a pruned container take no room.
  std::uint64_t dense = 0;
  std::uint64_t gaps = 0;
  const gpu::Container* last = nullptr;
  const std::vector<gpu::Container> containers = member.stored_device_code();
  for (const gpu::Container& container : containers) {
    for (const gpu::Image& image : container.images)
      dense += image.compression == gpu::Compression::Zstd ? image.size : 0;
    if (last && last->is_relocatable == container.is_relocatable &&
        container.offset > last->offset + last->size)
      gaps += container.offset - last->offset - last->size;
    last = &container;
  }
  if (dense + gaps >= member.size || dense >= member.compressed_size) return 0;
  return static_cast<double>(member.compressed_size - dense) /
         static_cast<double>(member.size - dense - gaps);
}

std::uint64_t packed_size(const gpu::Image& image, double ratio) {
  if (image.compression == gpu::Compression::Zstd) return image.size;
  return static_cast<std::uint64_t>(static_cast<double>(image.size) * ratio);
}

}  // namespace wheelsmith::wheel
