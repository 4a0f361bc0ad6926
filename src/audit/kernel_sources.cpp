#include "audit/kernel_sources.hpp"

#include "base/glob.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "wheel/import_graph.hpp"

namespace wheelsmith::audit {
namespace {

bool is_beside_the_product(const fs::path& path) {
  return matches_any({".*", "CMakeFiles", "_deps", "doc", "sample", "samples"}, path.filename().native()) ||
         matches_any({"*/build/lib", "*/build/lib.*"},
                     path.native()) ||  // setuptools copies the package there.
         wheel::is_for_developers(path.stem());
}

/// In a C++ file, __global__ is usually in a string that is compiled at run time, but a launch is not.
bool has_kernels(const fs::path& file) {
  const std::string text = sys::read_file(file);
  const bool launches =
      (text.contains("<<<") && text.contains(">>>(")) || text.contains("hipLaunchKernelGGL(");
  return (launches || (wheel::is_kernel_source(file.native()) && text.contains("__global__"))) &&
         !text.contains("int main(");
}

}  // namespace

KernelSources KernelSources::under(const fs::path& tree, gpu::Family family) {
  KernelSources sources;
  for (auto entry = fs::recursive_directory_iterator(tree, fs::directory_options::skip_permission_denied);
       entry != fs::end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (is_beside_the_product(path)) {
      entry.disable_recursion_pending();
      continue;
    }
    const bool is_for_gpus = wheel::is_kernel_source(path.native());
    // HIP projects often keep their kernels in plain C++ files.
    const bool may_be_hip =
        family == gpu::Family::Rocm && matches_any({".cpp", ".cc", ".cxx"}, path.extension().native());
    if ((!is_for_gpus && !may_be_hip) || !sys::is_file(path)) continue;
    if (is_for_gpus) sources.files.push_back(path.lexically_relative(tree));
    if (family != gpu::Family::Cpu && has_kernels(path))
      sources.with_kernels.push_back(path.lexically_relative(tree));
  }
  std::ranges::sort(sources.files);
  std::ranges::sort(sources.with_kernels);
  return sources;
}

}  // namespace wheelsmith::audit
