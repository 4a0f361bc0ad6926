#include "repair/kernel_packs.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "gpu/kernel_pack.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::repair {
namespace {

struct FoundPack {
  fs::path file;
  fs::path from_library;
  gpu::PackedCode code;
};

/// Those with code of this library, in the first home that has any.
std::vector<FoundPack> packs_of(const gpu::KernelPackReference& reference, const Paths& homes) {
  std::vector<FoundPack> packs;
  for (const fs::path& home : homes) {
    for (const std::string& glob : reference.globs()) {
      for (const fs::path& file : glob.starts_with('/') ? Paths() : sys::find_paths(home, glob)) {
        FoundPack pack = {.file = file, .from_library = file.lexically_relative(home).lexically_normal()};
        try {
          reference.add_code(gpu::KernelPack::read(sys::File::open(file)), pack.from_library, pack.code);
        } catch (const Error& error) {
          fail<Rejected>("the kernel pack {}: {}", file, error.what());
        }
        if (!pack.code.empty()) packs.push_back(std::move(pack));
      }
    }
    if (!packs.empty()) break;
  }
  return packs;
}

bool serves(const FoundPack& pack, const gpu::Target& target, const policy::Gpus& gpus) {
  return std::ranges::any_of(pack.code, [&](const auto& unit) {
    return std::ranges::any_of(unit.second.images,
                               [&](const gpu::Image& image) { return gpus.runs_on(image, target); });
  });
}

}  // namespace

std::vector<recipe::ExtraData> find_kernel_packs(const RepairContext& context, const Bundled& library,
                                                 const Paths& homes, Strings& notes) {
  std::optional<gpu::KernelPackReference> reference;
  try {
    reference = gpu::KernelPackReference::read(library.file->content(), library.file->elf());
  } catch (const Error& error) {
    fail<Rejected>("{} keeps its GPU code in kernel packs, but does not say which: {}", library.source,
                   error.what());
  }
  if (!reference) return {};
  std::vector<FoundPack> packs = packs_of(*reference, homes);
  const std::string where = (homes.front() / join(reference->search_paths, " or ")).lexically_normal();
  const policy::Runtime* runtime = context.policy.vendors.runtime_of(library.member);
  gpu::Targets targets = context.request.targets;
  std::erase_if(targets, [](const gpu::Target& target) { return target.family != gpu::Family::Rocm; });
  for (const gpu::Target& target : targets) {
    if ((runtime && !matches_any(runtime->data.targets, target.name)) ||
        std::ranges::any_of(packs,
                            [&](const FoundPack& pack) { return serves(pack, target, context.policy.gpus); }))
      continue;
    fail<Rejected>(
        "{} has no kernels for {} in {}. Install AMD's device package for that GPU, or use --runtime "
        "rocm=dependency",
        library.source, target.name, where);
  }
  if (targets.empty()) {
    notes.push_back(packs.empty()
                        ? fmt("{} cannot work without its kernels, and there is no {}", library.member, where)
                        : fmt("{} gets the kernel packs of every GPU; choose with --arch", library.member));
  }
  std::erase_if(packs, [&](const FoundPack& pack) {
    return !targets.empty() && std::ranges::none_of(targets, [&](const gpu::Target& target) {
      return serves(pack, target, context.policy.gpus);
    });
  });
  return mapped(packs, [&](const FoundPack& pack) {
    return recipe::ExtraData{.from = pack.file,
                             .into = (folder_of(library.member) / pack.from_library).lexically_normal()};
  });
}

}  // namespace wheelsmith::repair
