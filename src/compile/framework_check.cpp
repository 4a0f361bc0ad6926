#include "compile/framework_check.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "recipe/framework.hpp"

namespace wheelsmith::compile {

std::string obstacle_to_cross_build(const recipe::Cell& cell, const policy::Config& config) {
  if (!cell.resolved["build"]["cross"].flag(true))
    return "build.cross says that the project cannot be cross-compiled";
  for (const recipe::Against& against : cell.against) {
    if (!recipe::Framework::load(against.package, config).allows_cross_builds())
      return fmt("an extension of {} cannot be cross-compiled", against.package);
  }
  return "";
}

void refuse_impossible_cross_build(const recipe::Cell& cell, const policy::Config& config) {
  if (cell.variant.machine == sys::host_machine()) return;
  if (const std::string obstacle = obstacle_to_cross_build(cell, config); !obstacle.empty())
    fail("{}; build {} on an {} machine", obstacle, cell.id, cell.variant.machine);
}

void require_matching_toolkit(const recipe::Cell& cell, const toolchain::GpuToolkit& toolkit,
                              const sys::Command& python, const policy::Config& config) {
  const auto major = [](std::string_view version) { return split_once(version, ".").first; };
  const std::string_view family = cell.variant.family == gpu::Family::Cuda ? "CUDA" : "ROCm";
  for (const recipe::Against& against : cell.against) {
    const recipe::Framework framework = recipe::Framework::load(against.package, config);
    const std::string expression = framework.toolkit_expression(cell.variant);
    if (expression.empty()) continue;
    sys::Command ask = python;
    append(ask.argv, Strings{"-c", fmt("import {}; print(); print({})", framework.module(), expression)});
    const sys::Outcome answer = sys::run(ask);
    const std::string name = against.package + " " + against.built_against();
    if (!answer.ok())
      fail<Rejected>("{} does not import in the build's environment:\n{}", name,
                     last_lines(answer.output, 4));
    const std::string version(trim(last_lines(answer.standard_output, 1)));
    if (major(version) == major(toolkit.version)) continue;
    fail<Rejected>(
        "the {0} that pip found is built {1}, but this cell compiles with {2} {3}. Name an index that has "
        "{0} for {2} {4} in [indexes], or change the variant's toolkit. pip takes the highest version of all "
        "indexes, so that index must have the newest release of the series",
        name, version == "None" ? fmt("without {}", family) : fmt("for {} {}", family, version), family,
        toolkit.version, major(toolkit.version));
  }
}

}  // namespace wheelsmith::compile
