#include <doctest/doctest.h>

#include "base/glob.hpp"
#include "base/shipped.hpp"
#include "compile/environment.hpp"
#include "recipe/plan.hpp"

namespace wheelsmith::compile {
namespace {

/// The variables that a cell's tools would set, without getting any of them.
toolchain::CellTools imagined_tools(const recipe::Cell& cell, const policy::Policy& policy) {
  toolchain::CellTools tools;
  const Value toolkit = policy.config.toml("toolchains.toml")[gpu::name_of(cell.variant.family)];
  for (const auto& [name, pattern] : toolkit["variables"].fields()) tools.environment[name] = pattern.text();
  for (const recipe::Dependency& dependency : cell.dependencies)
    tools.environment[dependency.variable] = "/prefix";
  return tools;
}

}  // namespace

TEST_CASE("the variables of every cell of every shipped recipe can be filled in") {
  const policy::Policy policy;
  size_t in_the_tree = 0;
  for (const ShippedFile& file : shipped_files()) {
    if (!matches("configs/recipes/*.toml", file.name)) continue;
    const auto shipped = recipe::Recipe::load(fs::path(file.name).stem(), policy.config, "/shipped");
    for (const recipe::Cell& cell : recipe::plan(shipped, {}, policy)) {
      CAPTURE(cell.id);
      for (const std::string& command : commands_of(cell, imagined_tools(cell, policy))) {
        CHECK_FALSE(command.contains("${WHEELSMITH"));
        if (command == "cell/source/acl" || command == "cell/source/aotriton-prefix") ++in_the_tree;
      }
    }
  }
  CHECK(in_the_tree == 40);
}

}  // namespace wheelsmith::compile
