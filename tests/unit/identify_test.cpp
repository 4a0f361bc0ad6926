#include <doctest/doctest.h>

#include "base/text.hpp"
#include "release_fixtures.hpp"
#include "store/identity.hpp"

namespace wheelsmith::store::identify_test {
namespace {

constexpr const char* matrix = R"(
matrix.python = ["3.12", "3.13"]
output = { slim = ["sm_90"], split = true, variants = true, sdist = true }
variant = [
  { name = "cpu", machine = "x86_64", local_version = "cpu" },
  { name = "cu130", machine = "x86_64", toolkit = "13.0", targets = ["sm_80", "sm_90"], local_version = "cu130" },
]
)";

Manifest built_as(const std::string& variant, const Derivation& step = {}) {
  return {.cell = {.id = variant + "-cp312", .variant = variant},
          .parent = step.how.empty() ? nullptr : std::make_shared<const Derivation>(step)};
}

/// Returns the output's id and the number of its cells, or "none".
std::string identified(const std::vector<recipe::Cell>& cells, const std::string& file,
                       const Manifest& manifest) {
  const auto output = identify(Identity::of(pep::WheelName::parse_distribution(file), manifest), cells,
                               fixtures::shipped().gpus);
  return output ? fmt("{} x{}", output->id(), output->cells.size()) : "none";
}

}  // namespace

TEST_CASE("a file is identified by its manifest or its exact name, and never by a guess") {
  struct Row {
    std::string file;
    Manifest manifest;
    std::string output;
  };
  const std::string tag = "-cp312-cp312-manylinux_2_28_x86_64";
  const Derivation slimmed = {.how = "slim", .targets = {"sm_90"}, .in_build = true};
  const std::vector<Row> rows = {
      {"frame-1.0+cpu" + tag + ".whl", {}, "cpu-cp312 x1"},
      {"Frame-1.0+CU130" + tag + ".whl", {}, "cu130-cp312 x1"},
      {"frame-1.0+cu130.sm90" + tag + ".whl", {}, "cu130-cp312/sm_90 x1"},
      {"frame-1.0+cu130.sm90" + tag + ".whl", built_as("cu130", slimmed), "cu130-cp312/sm_90 x1"},
      {"frame-1.0+cpu-cp312-abi3-manylinux_2_28_x86_64.whl", {}, "cpu-cp312 x2"},
      {"frame_libs-1.0+cu130-py3-none-manylinux_2_28_x86_64.whl", {}, "cu130/libraries x2"},
      {"frame-1.0" + tag + "-cu130_sm90.whl", built_as("cu130", slimmed), "cu130-cp312/sm_90/variant x1"},
      {"frame-1.0" + tag + ".whl", built_as("cu130", {.how = "retag"}), "cu130-cp312 x1"},
      {"frame-1.0.tar.gz", {}, "sdist x1"},
      {"frame-1.0+cu128" + tag + ".whl", {}, "none"},
      {"frame-1.0+cu130.sm80" + tag + ".whl", {}, "none"},
      {"frame-1.0" + tag + ".whl", {}, "none"},
      {"frame-1.0" + tag + "-cu130_sm90.whl", {}, "none"},
      {"frame-1.0+cu130" + tag + ".whl", built_as("cpu"), "none"},
      {"frame-1.0+cu130" + tag + ".whl", built_as("gone"), "none"},
      {"other-1.0+cpu" + tag + ".whl", {}, "none"},
      {"frame-1.0+cpu-cp311-cp311-manylinux_2_28_x86_64.whl", {}, "none"},
      {"frame-1.0+cpu-cp312-cp312-manylinux_2_28_aarch64.whl", {}, "none"},
      {"frame-1.0+cpu-cp312-cp312-musllinux_1_2_x86_64.whl", {}, "none"},
      {"frame-1.0+cpu-cp312-cp312-macosx_11_0_x86_64.whl", {}, "none"}};
  const std::vector<recipe::Cell> cells = fixtures::cells_of(matrix);
  for (const Row& row : rows) {
    CAPTURE(row.file);
    CHECK(identified(cells, row.file, row.manifest) == row.output);
  }
}

TEST_CASE("a plan lists each output once") {
  const std::vector<recipe::Cell> cells = fixtures::cells_of(matrix);
  Strings ids = mapped(recipe::outputs_of(cells, fixtures::shipped().gpus), &recipe::Output::id);
  std::erase_if(ids, [](const std::string& id) { return id.contains("cp313"); });
  CHECK(ids == Strings{"cpu-cp312", "cpu/libraries", "cpu-cp312/variant", "cu130-cp312", "cu130-cp312/sm_90",
                       "cu130/libraries", "cu130/sm_90/libraries", "cu130-cp312/sm_90/variant", "sdist"});
}

TEST_CASE("a local version tells its toolkit, releases and channel") {
  using pep::LocalVersion;
  CHECK(LocalVersion("cu130torch2.12").toolkit().version == "13.0");
  CHECK(LocalVersion("rocm7.14.0a20260602").channel() == "rocm7.14");
  CHECK(LocalVersion("cu130torch2.12").release_of("torch") == "2.12");
  CHECK(LocalVersion("cu130torch2.12").with_targets("sm_90", {"torch"}).text() == "cu130.sm90torch2.12");
  CHECK(LocalVersion("gfx942.gfx950").with_targets("gfx950", {}).text() == "gfx950");
  CHECK(LocalVersion("cu130.sm90torch2.12").without_releases() == "cu.sm90torch");
  CHECK_FALSE(LocalVersion("cputorch2.12").promises_a_gpu());
}

}  // namespace wheelsmith::store::identify_test
