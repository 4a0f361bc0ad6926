#include <doctest/doctest.h>

#include "base/json.hpp"
#include "pipeline/summary.hpp"

namespace wheelsmith::pipeline {

TEST_CASE("a build's summary shows three warnings of one check, and every other warning") {
  CellResult result = {.id = "cpu-cp312"};
  for (const char* name : {"a", "b", "c", "d", "e"}) {
    result.warnings.push_back(fmt("headers/sdk-undeclared: {}.h: it includes the SDK", name));
    result.warnings.push_back(fmt("gpu/data-missing is waived: reason {}", name));
  }
  result.warnings.emplace_back("links/dead: the last one");
  const std::string text = summary_text({result, result}, {});
  CHECK(text.contains("c.h"));
  CHECK_FALSE(text.contains("d.h"));
  CHECK(text.contains("headers/sdk-undeclared has 2 more"));
  CHECK(text.contains("reason e"));
  CHECK(text.contains("the last one"));
  CHECK(to_json(summary_json({result})).contains("e.h"));
}

}  // namespace wheelsmith::pipeline
