#include <doctest/doctest.h>
#include <unistd.h>

#include "base/format.hpp"
#include "sys/folder.hpp"
#include "testing/hardware.hpp"
#include "testing/test_patterns.hpp"

namespace wheelsmith::testing {
namespace {

TEST_CASE("the index of test patterns finds just what trying each pattern finds") {
  const Strings patterns = {"*",
                            "a",
                            "unit",
                            "unit/test_nn.py",
                            "unit/test_nn.py::*::test_conv",
                            "*::TestNN",
                            "*conv*",
                            "*[1]",
                            "unit/test_nn.py::TestNN::test_conv[1]",
                            "unit/*.py::test_conv",
                            "*::*::test_conv",
                            "unit/test_nn.py::TestNN::test_con",
                            ""};
  const TestPatterns index(patterns, "");
  for (const char* id : {"a", "a/b.py::c", "unit/test_nn.py", "unit/test_nn.py::test_conv",
                         "unit/test_nn.py::TestNN::test_conv[1]", "unit/test_nn.py::TestNN::test_conv2d"}) {
    CAPTURE(id);
    std::vector<size_t> expected;
    for (size_t i = 0; i < patterns.size(); ++i) {
      if (recipe::Skip{.test = patterns[i]}.covers(id)) expected.push_back(i);
    }
    CHECK(index.covering(id) == expected);
  }
}

TEST_CASE("a test pattern may start with the suite's folder") {
  const TestPatterns index({"tests/test_a.py", "*/test_a.py", "test_a.py"}, "tests/");
  CHECK(index.covering("test_a.py::test_b") == std::vector<size_t>{0, 2});
}

TEST_CASE("an AMD GPU counts if its device opens and the variables leave it visible") {
  const fs::path root = fs::temp_directory_path() / fmt("wheelsmith-kfd-{}", getpid());
  for (const auto& [node, version] : {std::pair(0, 0), {2, 90402}, {3, 90010}, {10, 90500}}) {
    sys::write_file(
        root / fmt("sys/class/kfd/kfd/topology/nodes/{}/properties", node),
        fmt("gfx_target_version {0}\ndrm_render_minor {1}\nunique_id {1}\n", version, 128 + node));
  }
  const auto targets = [&](const sys::Environment& environment) {
    return mapped(usable_amd_gpus(environment, root), [](const Gpu& gpu) { return gpu.target.name; });
  };
  for (const char* device : {"dev/dri/renderD130", "dev/dri/renderD138"}) sys::write_file(root / device, "");
  CHECK(targets({}).empty());
  sys::write_file(root / "dev/kfd", "");
  CHECK(targets({}) == Strings{"gfx942", "gfx950"});
  CHECK(targets({{"HIP_VISIBLE_DEVICES", "1"}, {"CUDA_VISIBLE_DEVICES", "0"}}) == Strings{"gfx950"});
  CHECK(targets({{"ROCR_VISIBLE_DEVICES", "GPU-000000000000008A"}}) == Strings{"gfx950"});
  CHECK(targets({{"ROCR_VISIBLE_DEVICES", "1"}, {"HIP_VISIBLE_DEVICES", "1"}}).empty());
  CHECK(targets({{"CUDA_VISIBLE_DEVICES", "-1"}}).empty());
  sys::remove_tree(root);
}

}  // namespace
}  // namespace wheelsmith::testing
