#pragma once

#include <vector>

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// How well one library serves one GPU target.
struct Coverage {
  const wheel::Member* library = nullptr;
  size_t containers = 0;  ///< The fat binaries for the target's vendor. Each source file has one.
  size_t serving = 0;
  size_t serving_with_machine_code = 0;
  size_t serving_with_ptx = 0;
  Strings labels;  ///< The targets that the library has code for.
};

Coverage coverage_of(const wheel::Member& library, const gpu::Target& target, const Subject& wheel);
/// Whether an image runs on a GPU. The answer can depend on the toolkit that built the wheel.
bool runs_on(const Subject& wheel, const gpu::Image& image, const gpu::Target& target);
/// Returns the coverage of each of the project's own libraries that has code for the target's vendor.
/// Vendors' libraries are left out, since they build many kernels for chosen GPUs only.
std::vector<Coverage> coverage_of(const Subject& wheel, const gpu::Target& target);

/// Returns the targets that the wheel must serve.
gpu::Targets promised_targets(const Subject& wheel);
/// Returns the promised targets. Without any, it returns the AMD targets that the wheel has code for and
/// either names in its local version or has alone.
gpu::Targets intended_targets(const Subject& wheel);

/// Whether a library's code is in kernel packs, none of which is in this wheel.
bool keeps_code_elsewhere(const wheel::Member& member);

/// Returns the names of the files in a runtime's data folder, which lies beside `library`.
Strings data_files_of(const Subject& wheel, const elf::Object& library, const policy::Runtime& runtime);

/// Returns a hint such as "add --offload-arch=gfx950".
std::string how_to_compile_for(const gpu::Target& target);

}  // namespace wheelsmith::audit
