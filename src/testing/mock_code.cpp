#include "testing/mock_code.hpp"

#include "base/error.hpp"
#include "base/wording.hpp"
#include "gpu/kernel_pack.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::testing {
namespace {

void add_library(const fs::path& file, const wheel::Member& member, const gpu::Target& target,
                 const policy::Gpus& gpus, MockCode& code) {
  std::vector<gpu::Container> bundles =
      gpu::DeviceCodeReader().read(sys::File::open(file), *member.elf).loadable;
  std::erase_if(
      bundles, [](const gpu::Container& it) { return it.images.front().target.family != gpu::Family::Rocm; });
  const auto serves = [&](const gpu::Container& bundle) {
    return std::ranges::any_of(bundle.images,
                               [&](const gpu::Image& image) { return gpus.runs_on(image, target); });
  };
  // Projects build a few files for chosen GPUs only. Where no file serves this one, the runtime is to say so.
  const auto serving = static_cast<size_t>(std::ranges::count_if(bundles, serves));
  if (serving > 0 && serving < bundles.size())
    code.omissions.push_back(
        fmt("{} of {} for other GPUs", count_of(bundles.size() - serving, "code object"), member.name));
  size_t number = 0;
  for (const gpu::Container& bundle : bundles) {
    ++number;
    if (serving > 0 && !serves(bundle)) continue;
    code.objects.push_back({.file = file,
                            .offset = bundle.offset,
                            .name = fmt("code object {} of {} ({})", number, member.name,
                                        abridged(mapped(bundle.images, &gpu::Image::label)))});
  }
}

}  // namespace

MockCode code_to_load(const CleanRoom& room, const gpu::Target& target) {
  const wheel::Facts& facts = room.wheel().facts;
  const policy::Policy& policy = room.wheel().policy();
  MockCode code;
  Strings runtimes;
  std::vector<MockCode::Object> for_other_gpus;
  for (const wheel::Member* each : room.wheel().members()) {
    const wheel::Member& member = *each;
    if (!member.elf || !wheel::lands_in_site_packages(member.name)) continue;
    const fs::path file = room.site_packages() / wheel::shown_path(wheel::installed_path(member.name));
    const auto is_hip = [](std::string_view name) {
      return policy::public_name(name).starts_with("libamdhip64.so");
    };
    if (is_hip(member.name)) runtimes.push_back(file);
    if (policy.vendors.is_bundled_runtime(member.name, facts.name->project())) continue;
    if (!member.device_code_problem.empty())
      fail<Rejected>("{}: {}", member.name, *member.device_code_problem);
    if (!member.elf->is_program() && std::ranges::any_of(member.elf->needed, is_hip))
      code.libraries.push_back(file);
    if (member.elf->section(gpu::kernel_pack_section))
      code.omissions.push_back("the kernel packs of " + member.name);
    if (!member.device_code.empty()) add_library(file, member, target, policy.gpus, code);
    // A loose code object serves one GPU, and a wheel may hold them for many.
    if (const auto image = policy.gpus.loose_image(*member.elf);
        image && image->target.family == gpu::Family::Rocm && member.elf->type == ET_DYN)
      (policy.gpus.runs_on(*image, target) ? code.objects : for_other_gpus)
          .push_back({.file = file, .name = fmt("{} ({})", member.name, image->label())});
  }
  if (code.objects.empty()) code.objects = for_other_gpus;
  append(code.libraries, runtimes);
  return code;
}

}  // namespace wheelsmith::testing
