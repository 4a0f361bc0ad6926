#include "pipeline/source_counts.hpp"

#include "base/glob.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::pipeline {

SourceCounts SourceCounts::under(const fs::path& tree) {
  const Strings not_compiled = {"*/test/*", "*/tests/*", "*/example/*", "*/examples/*", "*/bench*/*"};
  const Strings for_gpus = {".cu", ".hip"};
  const Strings for_the_host = {".c", ".cc", ".cpp", ".cxx"};
  SourceCounts counts;
  for (const fs::path& file : sys::files_under(tree)) {
    if (matches_any(not_compiled, "/" + file.lexically_relative(tree).native())) continue;
    if (contains(for_gpus, file.extension().native())) ++counts.gpu_files;
    if (contains(for_the_host, file.extension().native())) ++counts.host_files;
  }
  return counts;
}

}  // namespace wheelsmith::pipeline
