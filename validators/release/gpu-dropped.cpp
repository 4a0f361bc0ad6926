#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Release& release, Observations& found) {
  for (const WheelSummary* wheel : release.wheels) {
    const WheelSummary* old = release.predecessor_of(*wheel);
    if (!old || !wheel->requirements) continue;
    Strings dropped;
    for (const gpu::Image& before : old->own_images) {
      gpu::Target gpu = before.target;
      gpu.name = gpu.gpu_name();
      const auto serves = [&](const gpu::Image& now) {
        return now == before || release.policy.gpus.runs_on(now, gpu);
      };
      if (std::ranges::none_of(wheel->own_images, serves)) add_unique(dropped, gpu.name);
    }
    const auto reaches_later_gpus = [](const gpu::Image& image) {
      return image.is_ptx && image.target.suffix().empty();
    };
    if (std::ranges::any_of(old->own_images, reaches_later_gpus) &&
        std::ranges::none_of(wheel->own_images, reaches_later_gpus)) {
      dropped.emplace_back("later GPUs (PTX)");
    }
    if (!dropped.empty())
      found.add("it has no code for {}, unlike {}", join(dropped, ", "), old->file).about(wheel);
  }
}

const Registered registered({
    .id = "release/gpu-dropped",
    .severity = Severity::Error,
    .only_with = Option::Baseline,
    .finds = "With --baseline: a GPU that the previous release had code for, and this one has not.",
    .why = "Users with that GPU upgrade, and their first kernel fails.",
    .fix = "compile for the target, or waive this and announce it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
