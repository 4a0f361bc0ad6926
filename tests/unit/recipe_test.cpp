#include <doctest/doctest.h>

#include "base/text.hpp"
#include "base/toml.hpp"
#include "recipe/merge.hpp"
#include "recipe/plan.hpp"
#include "recipe/skip_list.hpp"

namespace wheelsmith::recipe {
namespace {

Value toml(const std::string& text) { return parse_toml(text, "/recipes/a.toml"); }

const policy::Policy& shipped_policy() {
  static const policy::Policy policy;
  return policy;
}

std::vector<Cell> cells_of(const std::string& text, const Selection& selection = {}) {
  const Recipe recipe = {
      .layers = {shipped_policy().config.toml("defaults.toml"), toml("source.path = '.'\n" + text)},
      .version = "2.9"};
  return plan(recipe, selection, shipped_policy());
}

ConditionContext on_gfx950(const std::string& version) {
  return {.variant = {.family = gpu::Family::Rocm,
                      .toolkit = "7.2",
                      .machine = "x86_64",
                      .targets = {{.name = "gfx950"}}},
          .python = pep::Python{.minor = 13},
          .version = version};
}

}  // namespace

TEST_CASE("tables merge, lists grow, and a selection is replaced") {
  const Value merged = merge(toml("env = {A = '1', B = '1'}\nbuild.steps = ['a']\nmatrix.python = ['3.10']"),
                             toml("env.B = '2'\nbuild.steps = ['b']\nmatrix.python = ['3.12']"));
  CHECK(merged["env"]["A"].text() + merged["env"]["B"].text() == "12");
  CHECK(merged["build"]["steps"].texts() == Strings{"a", "b"});
  CHECK(merged["matrix"]["python"].texts() == Strings{"3.12"});
  CHECK(merge(merged, toml("replace = ['build.steps']\nbuild.steps = ['c']"))["build"]["steps"].texts() ==
        Strings{"c"});
}

TEST_CASE("a condition needs all of its keys and any of a key's values") {
  CHECK(holds(toml("family = ['cuda', 'rocm']\npython = '>=3.13'\ntoolkit = '7'"), on_gfx950("2.9")));
  CHECK_FALSE(holds(toml("family = 'rocm'\nmachine = 'aarch64'"), on_gfx950("2.9")));
  CHECK(holds(toml("version = '>=2.13'"), on_gfx950("2.13.0a0+rocm7.14")));
  CHECK_FALSE(holds(toml("version = '<2.13'"), on_gfx950("2.13.0a0+rocm7.14")));
}

TEST_CASE("cells share a build where the recipe promises one wheel") {
  const auto names = [](const std::string& abi) {
    const std::vector<Cell> cells =
        cells_of("matrix.python = ['3.12', '3.13', '3.13t']\n" + abi, {.archs = {"gfx950"}});
    return join(mapped(builds_of(cells), &Build::name), " ");
  };
  CHECK(names("") == "gfx950-cp312 gfx950-cp313 gfx950-cp313t");
  CHECK(names("build.abi = 'abi3'") == "gfx950-abi3 gfx950-cp313t");
  CHECK(names("build.abi = 'none'") == "gfx950-py3");
  CHECK(path_safe("gfx90a:xnack+-cp312") == "gfx90a_3axnack+-cp312");
}

TEST_CASE("a plan knows what is named through recipe_dir") {
  const Cell cell =
      cells_of("build.steps = ['sh {{ recipe_dir }}/{{python}}.sh']", {.pythons = {"3.12"}}).front();
  CHECK(cell.build.recipe_references == Strings{"/recipes/3.12.sh"});
  CHECK(cell.test.recipe_references.empty());
}

TEST_CASE("a skip covers whole parts of an id, and lapses once") {
  const Skips skips = parse_skip_list("[[skip]]\ntest = 'a.py::T'\nreason = 'r'\nversions = '<2.9'", "skips",
                                      shipped_policy().gpus);
  CHECK(skips[0].covers("a.py::T::test[1]"));
  CHECK_FALSE(skips[0].covers("a.py::Two"));
  SkipsByCondition grouped(skips);
  for (const auto& [version, count] : {std::pair("2.8", 0U), {"2.9", 1U}, {"2.10", 0U}})
    CHECK(grouped.lapsing(on_gfx950(version), shipped_policy().gpus).size() == count);
}

}  // namespace wheelsmith::recipe
