#include <doctest/doctest.h>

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

}  // namespace
}  // namespace wheelsmith::testing
