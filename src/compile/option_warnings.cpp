#include "compile/option_warnings.hpp"

#include <ranges>

#include "base/text.hpp"
#include "base/wording.hpp"
#include "compile/target_options.hpp"

namespace wheelsmith::compile {
namespace {

/// A project's kernels may be wrong on a GPU that it does not name, so the user has to ask for that one.
std::string warning_about_fixed_targets(const CompilerCalls& calls,
                                        const std::set<const CompilerCall*>& shipped,
                                        const recipe::Variant& variant, const policy::Gpus& gpus) {
  Strings compiled;
  Strings compilers;
  for (const CompilerCall& call : calls) {
    if (!shipped.contains(&call) || call.sources.empty()) continue;
    for (const std::string& target : call.targets) {
      add_unique(compiled, target);
      add_unique(compilers, call.compiler());
    }
  }
  const gpu::Targets lacking = targets_without_machine_code(compiled, variant.targets, gpus);
  const bool is_cuda = variant.family == gpu::Family::Cuda;
  if (compiled.empty() || lacking.empty() || (is_cuda && !contains(compilers, "nvcc"))) return "";
  const bool is_hipcc = compilers == Strings{"hipcc"};
  const Strings options = mapped(lacking, [&](const gpu::Target& target) {
    if (is_cuda) return "-gencode=" + target.gencode();
    return fmt("{}--offload-arch={}", is_hipcc ? "" : "+", target.text());
  });
  std::string variable = is_hipcc ? "HIPCC_COMPILE_FLAGS_APPEND" : "CCC_OVERRIDE_OPTIONS";
  if (is_cuda) variable = "NVCC_APPEND_FLAGS";
  return fmt(
      "the project compiles its kernels for {}, and not for {}; if they suit that GPU, and the project has "
      "no setting for its targets, set env.{} = \"{}\"",
      abridged(compiled, 6), abridged(mapped(lacking, &gpu::Target::name)), variable, join(options, " "));
}

}  // namespace

Strings warnings_about_calls(const CompilerRecord& record, const CompilerCalls& calls,
                             const ShippedBinaries& binaries, const recipe::Cell& cell,
                             const policy::Gpus& gpus) {
  const std::set<const CompilerCall*> shipped = calls_behind(binaries, record, calls);
  Strings for_native_cpu;
  Strings for_the_debugger;
  Strings dropped;
  Strings untraced;
  for (const CompilerCall& call : calls) {
    for (const std::string& target : call.dropped_targets) add_unique(dropped, target);
    if (!call.was_traced) add_unique(untraced, call.compiler());
    if (!shipped.contains(&call)) continue;
    for (const std::string& source : call.sources) {
      if (call.asked_for_native_cpu) add_unique(for_native_cpu, std::string(base_name(source)));
      if (call.has_device_debug_code) add_unique(for_the_debugger, std::string(base_name(source)));
    }
  }

  Strings warnings;
  if (!for_native_cpu.empty() && cell.build.cpu_level.empty())
    warnings.push_back(fmt(
        "the project asks for the builder's own CPU (-march=native) in {}, and got -march={}, so that the "
        "wheel runs on any machine; build.cpu_level chooses a faster level",
        abridged(for_native_cpu, 3), record.settings().cpu_level));
  if (!for_the_debugger.empty())
    warnings.push_back(fmt(
        "the kernels of {} were compiled with -G, which turns their optimisation off; -lineinfo gives line "
        "numbers without that",
        abridged(for_the_debugger, 3)));
  if (!dropped.empty())
    warnings.push_back(fmt(
        "the project also asks for code for {}, which a wheel for {} does not need, so it was not compiled; "
        "build.cut_targets = false compiles it all",
        abridged(dropped, 12), abridged(cell.variant.target_names())));
  if (std::string fixed = warning_about_fixed_targets(calls, shipped, cell.variant, gpus); !fixed.empty())
    warnings.push_back(std::move(fixed));
  if (!untraced.empty())
    warnings.push_back(
        fmt("the files that {} read could not be traced, so those outside the sources are not tracked",
            abridged(untraced)));
  return warnings;
}

std::string hint_from_failed_calls(const CompilerRecord& record, const recipe::Cell& cell) {
  for (const std::string& id : record.ids() | std::views::reverse) {
    const CompilerCall call = record.call(id);
    if (call.exit_code == 0) continue;
    if (!call.asked_for_native_cpu || !cell.build.cpu_level.empty()) break;
    return fmt(
        "a compile that failed got -march={} in place of -march=native; if its code needs a newer CPU, name "
        "one in build.cpu_level",
        record.settings().cpu_level);
  }
  return "";
}

}  // namespace wheelsmith::compile
