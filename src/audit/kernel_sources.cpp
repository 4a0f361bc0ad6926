#include "audit/kernel_sources.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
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

/// A `main` under a condition is usually a self-test in a library's file.
bool is_a_program(std::string_view text) {
  int open_conditions = 0;
  for (const std::string_view line : lines(text)) {
    const std::string_view directive = trim(line).starts_with('#') ? trim(trim(line).substr(1)) : "";
    if (directive.starts_with("if")) ++open_conditions;
    if (directive.starts_with("endif")) --open_conditions;
    if (open_conditions == 0 && line.contains("int main(")) return true;
  }
  return false;
}

/// In a C++ file, __global__ is usually in a string that is compiled at run time, but a launch is not.
bool has_kernels(const fs::path& file) {
  const std::string text = sys::read_file(file);
  const bool launches =
      (text.contains("<<<") && text.contains(">>>(")) || text.contains("hipLaunchKernelGGL(");
  return (launches || (wheel::is_kernel_source(file.native()) && text.contains("__global__"))) &&
         !is_a_program(text);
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
    // A build can give any C++ file to the GPU's compiler, and HIP projects often do.
    const bool may_have_kernels =
        family != gpu::Family::Cpu && matches_any({".cpp", ".cc", ".cxx"}, path.extension().native());
    if ((!is_for_gpus && !may_have_kernels) || !sys::is_file(path)) continue;
    if (is_for_gpus) sources.files.push_back(path.lexically_relative(tree));
    if (family != gpu::Family::Cpu && has_kernels(path))
      sources.with_kernels.push_back(path.lexically_relative(tree));
  }
  std::ranges::sort(sources.files);
  std::ranges::sort(sources.with_kernels);
  return sources;
}

}  // namespace wheelsmith::audit
