#pragma once

#include <vector>

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// How well one library serves one GPU target.
struct Coverage {
  const wheel::Member* library = nullptr;
  size_t containers = 0;  ///< Of that target's vendor; one for each source file.
  size_t serving = 0;
  size_t serving_with_machine_code = 0;
  size_t serving_with_ptx = 0;
  Strings labels;  ///< All that it has code for.
};

Coverage coverage_of(const wheel::Member& library, const gpu::Target& target, const Subject& wheel);
/// Goes by the toolkit that built the wheel, where that is known.
bool runs_on(const Subject& wheel, const gpu::Image& image, const gpu::Target& target);
/// One for each of the project's own libraries that holds code for the target's vendor.
/// Vendors' libraries are left out, since they build many kernels for chosen GPUs only.
std::vector<Coverage> coverage_of(const Subject& wheel, const gpu::Target& target);

/// The targets that the wheel must serve.
gpu::Targets promised_targets(const Subject& wheel);
/// Those, or else the AMD targets that a wheel is plainly for: the ones in its local version, or the only one
/// of its own code.
gpu::Targets intended_targets(const Subject& wheel);

/// Whether a library's code is in kernel packs, none of which is in this wheel.
bool keeps_code_elsewhere(const wheel::Member& member);

/// The names of the files in a runtime's folder of data, beside one of `view.binaries`.
Strings data_files_of(const Subject& wheel, const elf::Object& library, const policy::Runtime& runtime);

/// "add --offload-arch=gfx950 ..."
std::string how_to_compile_for(const gpu::Target& target);

}  // namespace wheelsmith::audit
