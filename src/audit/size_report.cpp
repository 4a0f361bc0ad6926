#include "audit/size_report.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "gpu/mentions.hpp"
#include "wheel/shared_libraries.hpp"
#include "wheel/slimming.hpp"
#include "wheel/variant_needs.hpp"

namespace wheelsmith::audit {
namespace {

/// What projects have reported of their wheels, after turning on nvcc's --compress-mode=size.
constexpr double gain_of_zstd = 0.3;
/// A smaller share of the wheel is not worth advice.
constexpr std::uint64_t least_share = 100;
constexpr size_t most_slimmings = 24;

/// sm_90 comes before sm_90a, and that before sm_100.
using Order = std::pair<size_t, std::string>;
Order order_of(const std::string& label) {
  return {label.starts_with("gfx") ? label.size() : label.find_last_of("0123456789"), label};
}

struct Weights {
  std::map<Order, SizeReport::Target> targets;
  std::set<Order> own_gpus;
  std::uint64_t without_zstd = 0;

  SizeReport::Target& add(const std::string& label, std::uint64_t size, std::uint64_t packed) {
    SizeReport::Target& target = targets[order_of(label)];
    target.label = label;
    target.size += size;
    target.packed += packed;
    return target;
  }

  void note_own(const gpu::Target& target) { own_gpus.insert(order_of(target.gpu_name())); }

  void add_library(const wheel::Member& member, bool is_vendors) {
    const double ratio = wheel::packing_ratio(member);
    for (const gpu::Container& container : member.stored_device_code()) {
      for (const gpu::Image& image : container.images) {
        const std::uint64_t packed = wheel::packed_size(image, ratio);
        add(image.label(), image.size, packed).packed_in_vendors_libraries += is_vendors ? packed : 0;
        if (is_vendors) continue;
        if (!container.is_relocatable && !container.is_hollow) note_own(image.target);
        if (image.target.family == gpu::Family::Cuda && image.compression != gpu::Compression::Zstd)
          without_zstd += packed;
      }
    }
  }
};

Weights weigh(const Subject& wheel) {
  Weights weights;
  for (const wheel::Member& member : wheel.facts.members) {
    if (!member.device_code.empty()) {
      weights.add_library(member, wheel::is_vendors_library(member, wheel.facts, wheel.policy));
    } else if (const auto image = member.elf ? wheel.policy.gpus.loose_image(*member.elf) : std::nullopt) {
      weights.add(image->label(), member.size, member.compressed_size);
      weights.note_own(image->target);
    } else if (member.name.contains("gfx") && wheel::is_runtime_data(member.name, wheel.policy)) {
      const Strings named = wheel.policy.gpus.amd_targets_named_by(member.name);
      const std::string word = gpu::gfx_words_in(member.name).front();
      // A folder such as amd-gfx120x keeps its own name.
      if (!named.empty())
        weights.add(word.ends_with('x') ? word : named.front(), member.size, member.compressed_size);
    }
  }
  return weights;
}

}  // namespace

std::string SizeReport::Saving::how() const {
  if (kind == "slim") return "slim --arch " + target;
  return kind == "split" ? "split, for each further Python"
                         : "nvcc --compress-mode=size, which needs a CUDA 12.4 driver";
}

SizeReport SizeReport::of(const Subject& wheel) {
  const wheel::Facts& facts = wheel.facts;
  if (!facts.name || facts.is_sdist()) return {};
  const Weights weights = weigh(wheel);
  SizeReport report = {.targets = mapped(weights.targets, [](const auto& entry) { return entry.second; })};
  const wheel::VariantNeeds needs({&facts}, wheel.policy);
  for (const auto& [length, name] : weights.own_gpus) {
    const auto gpu = gpu::Target::parse(name);
    if (gpu && report.savings.size() < most_slimmings && needs.mostly_serves(*gpu))
      report.savings.push_back({.kind = "slim",
                                .target = name,
                                .bytes = wheel::Slimming::of(facts, {*gpu}, wheel.policy).saving()});
  }
  Saving split = {.kind = "split"};
  if (facts.name->pythons().size() == 1) {
    for (const std::string& name : wheel::shared_members({&facts}, wheel.policy))
      split.bytes += facts.member(name)->compressed_size;
  }
  report.savings.push_back(split);
  report.savings.push_back(
      {.kind = "compression",
       .bytes = static_cast<std::uint64_t>(static_cast<double>(weights.without_zstd) * gain_of_zstd)});
  std::erase_if(report.savings,
                [&](const Saving& saving) { return saving.bytes <= facts.size / least_share; });
  return report;
}

std::string SizeReport::text() const {
  std::string text;
  if (!targets.empty()) {
    text =
        "; its GPU code takes about " +
        abridged(mapped(targets,
                        [](const Target& it) { return fmt("{} for {}", human_size(it.packed), it.label); }),
                 12);
  }
  for (const Saving& saving : savings)
    text += fmt("; about {} would be saved by {}", human_size(saving.bytes), saving.how());
  return text;
}

}  // namespace wheelsmith::audit
