#include "base/text.hpp"
#include "base/wording.hpp"
#include "pipeline/summary.hpp"

namespace wheelsmith::pipeline {
namespace {

std::string costliest_files_text(const CellResult& result, const report::Style& style) {
  constexpr double long_compile = 60;
  constexpr size_t longest_name = 64;
  const compile::CompileReport& report = result.compile;
  if (report.compiler_seconds < long_compile) return "";
  std::vector<Strings> rows = {{"slowest and largest in " + result.id, "time", "memory", "output"}};
  for (const compile::FileFigures& file : report.costliest_files) {
    const size_t excess = file.file.size() - std::min(file.file.size(), longest_name);
    rows.push_back({printable(excess == 0 ? file.file : "..." + file.file.substr(excess)),
                    fmt("{:.0f} s", file.seconds), human_size(file.peak_memory), human_size(file.size)});
  }
  return fmt("{}{} {}\n\n", report::table(rows, style), style.dim("trace for Perfetto:"),
             printable(report.trace));
}

std::string traffic_text(const std::vector<CellResult>& results) {
  shared_cache::Traffic sum;
  for (const CellResult& result : results) {
    const shared_cache::Traffic& traffic = result.compile.shared_cache;
    if (sum.address.empty()) sum.address = traffic.address;
    sum.bytes_fetched += traffic.bytes_fetched;
    sum.bytes_stored += traffic.bytes_stored;
  }
  if (sum.address.empty()) return "";
  return report::wrapped(fmt("The shared cache {} gave {}, and took {}.", sum.address,
                             human_size(sum.bytes_fetched), human_size(sum.bytes_stored)),
                         "", "  ");
}

std::string shard_text(const CellResult& result) {
  const compile::CompileReport& report = result.compile;
  if (report.shard.empty() || !result.ok()) return "";
  return report::wrapped(
      fmt("Shard {} of {} compiled {}, and left {} to other shards.{}", report.shard, result.id,
          count_of(result.compile_cache.misses, "file"), report.left_to_other_shards,
          report.needed_the_other_shards
              ? " It ended where the build needs those; the plain build does the rest."
              : ""),
      "", "  ");
}

}  // namespace

Strings compile_warnings(const compile::CompileReport& report) {
  Strings warnings;
  const shared_cache::Traffic& traffic = report.shared_cache;
  if (traffic.failed_reads + traffic.failed_writes > 0)
    warnings.push_back(fmt("the shared cache {} could not always be {}, which costs only time: {}",
                           traffic.address, traffic.failed_reads > 0 ? "read" : "written", traffic.error));
  if (!report.shard.empty() && traffic.failed_writes > 0)
    warnings.push_back(
        fmt("shard {} could not store all its objects, so the plain build will compile those again",
            report.shard));
  if (traffic.damaged > 0)
    warnings.push_back(fmt("the shared cache {} has damaged entries, which were not used", traffic.address));
  if (!report.run_again_alone.empty())
    warnings.push_back(
        fmt("memory ran short, so this was compiled again, alone: {}", abridged(report.run_again_alone)));
  return warnings;
}

std::string compiles_text(const std::vector<CellResult>& results, const report::Style& style) {
  std::string tables;
  std::string sentences;
  for (const CellResult& result : results) {
    tables += costliest_files_text(result, style);
    sentences += shard_text(result);
  }
  sentences += traffic_text(results);
  return tables + sentences + (sentences.empty() ? "" : "\n");
}

}  // namespace wheelsmith::pipeline
