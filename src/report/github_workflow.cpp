#include "report/github_workflow.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"

namespace wheelsmith::report {

std::string github_workflow(const std::string& recipe, const std::vector<recipe::Cell>& cells) {
  if (recipe.contains("${{")) fail("{}: GitHub would take this name for an expression", recipe);
  Strings runners;
  bool has_arm = false;
  bool signs = false;
  for (const recipe::Cell& cell : cells) {
    if (cell.variant.family != gpu::Family::Cpu)
      add_unique(runners, fmt(R"("{}": "LABEL")", cell.variant.arch()));
    has_arm = has_arm || cell.variant.machine == "aarch64";
    signs = signs || cell.publish.require_attestations;
  }
  std::string text(shipped("examples/github/nightly.yml"));
  text = replace_all(text, R"("cuda-x86_64": "LABEL", "cuda-aarch64": "LABEL", "gfx950": "LABEL")",
                     join(runners, ", "));
  if (!has_arm) text = replace_all(text, "[X64, ARM64]", "[X64]");
  if (signs) text = replace_all(text, R"(SIGN: "false")", R"(SIGN: "true")");
  // A JSON string is a YAML string too.
  return replace_all(text, R"(RECIPE: ".")", fmt("RECIPE: {}", trim(to_json(recipe))));
}

}  // namespace wheelsmith::report
