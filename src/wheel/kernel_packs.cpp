#include "wheel/kernel_packs.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "gpu/kernel_pack.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::wheel {
namespace {

/// A section in a form that is not known yet leaves the library's code unchecked, and is no fault.
std::optional<gpu::KernelPackReference> reference_in(const sys::File& file, const Member& library) {
  if (!library.is_host_binary() || !library.elf->section(gpu::kernel_pack_section)) return std::nullopt;
  try {
    return gpu::KernelPackReference::read(*open_entry(file, library), *library.elf);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

void add_code_of_kernel_packs(const sys::File& file, Facts& facts) {
  // Several libraries share one pack.
  std::map<const Member*, gpu::KernelPack> packs;
  for (Member& library : facts.members) {
    const auto reference = reference_in(file, library);
    if (!reference) continue;
    const fs::path folder = fs::path(installed_path(library.name)).parent_path();
    const Strings globs =
        mapped(reference->globs(), [](const fs::path& glob) { return glob.lexically_normal().string(); });
    gpu::PackedCode code;
    for (const Member& pack : facts.members) {
      if (!pack.name.ends_with(".kpack") || !pack.damage.empty()) continue;
      const fs::path path = fs::path(installed_path(pack.name)).lexically_relative(folder);
      if (!matches_any(globs, path.native())) continue;
      try {
        if (!packs.contains(&pack)) packs[&pack] = gpu::KernelPack::read(*open_entry(file, pack));
        reference->add_code(packs.at(&pack), path, code);
      } catch (const Error& error) {
        library.device_code_problem = fmt("its kernel pack {}: {}", pack.name, error.what());
      }
    }
    for (const auto& container : std::views::values(code)) library.device_code.push_back(container);
  }
}

}  // namespace wheelsmith::wheel
