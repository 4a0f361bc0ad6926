#include <doctest/doctest.h>

#include "compile/call_outline.hpp"
#include "compile/compile_report.hpp"
#include "compile/memory_gate.hpp"

namespace wheelsmith::compile {

TEST_CASE("a compiler starts if its memory and a job are free, or if it would be alone") {
  constexpr MachineLimits limits = {.jobs = 3, .memory = 100};
  const std::vector<MemoryClaim> two = {{.expected = 30, .used = 5}, {.expected = 10, .used = 40}};
  CHECK(may_start(two, 30, limits));
  CHECK_FALSE(may_start(two, 31, limits));
  CHECK_FALSE(may_start(two, 1, {.jobs = 2, .memory = 100}));
  CHECK(may_start({}, 500, limits));
}

TEST_CASE("when memory runs out, the youngest compiler that has outgrown its claim stops") {
  const std::vector<MemoryClaim> running = {
      {.expected = 10, .used = 40}, {.expected = 10, .used = 40}, {.expected = 50, .used = 30}};
  for (const size_t own : {0U, 1U, 2U}) {
    CHECK(must_give_way(running, own, {.jobs = 3, .memory = 100}) == (own == 1));
    CHECK_FALSE(must_give_way(running, own, {.jobs = 3, .memory = 110}));
  }
}

TEST_CASE("shards are dealt equal work, and every file has one owner") {
  const FileCosts costs = {{"slow.cu", {.seconds = 90}},
                           {"a.cu", {.seconds = 40}},
                           {"b.cu", {.seconds = 30}},
                           {"c.cu", {.seconds = 20}}};
  const std::string owners =
      owners_text(parse_costs(costs_text(costs)), {{.unit = "new.cu"}, {.unit = "newer.cu"}}, 2);
  CHECK(owner_of(owners, "slow.cu", 2) == 1);
  for (const char* unit : {"a.cu", "b.cu", "c.cu"}) CHECK(owner_of(owners, unit, 2) == 2);
  CHECK(owner_of(owners, "new.cu", 2) + owner_of(owners, "newer.cu", 2) == 3);
  std::set<unsigned> of_generated_files;
  for (int i = 0; i < 20; ++i) of_generated_files.insert(owner_of(owners, std::to_string(i) + ".cu", 2));
  CHECK(of_generated_files == std::set{1U, 2U});
}

TEST_CASE("a file has one name, whatever the Python and the temporary folder") {
  CHECK(unit_of("/cell/source/build/temp.cpython-313t/a b.cu", "/cell") == "build/temp.cpython-3/a%20b.cu");
  CHECK(unit_of("/cell/tmp/tmpx1/build/made.c", "/cell") == unit_of("/cell/tmp/tmpy2/build/made.c", "/cell"));
}

TEST_CASE("the time left comes from the last build's costs, and then from this machine's pace") {
  constexpr std::int64_t second = 1'000'000'000;
  FileCosts costs;
  for (int i = 0; i < 100; ++i) costs[std::to_string(i)] = {.seconds = 60};
  TimeLeft left(costs, 2);
  const auto finish = [&](int unit, CompilerCall::CacheResult result) {
    CompilerCall call;
    call.unit = std::to_string(unit);
    call.cache_result = result;
    left.count(call);
  };
  finish(0, CompilerCall::CacheResult::Hit);
  CHECK(left.text(second).empty());
  finish(1, CompilerCall::CacheResult::Miss);
  CHECK(left.text(120 * second).starts_with("2 of 100 files are done; about 49 min is left"));
  for (int unit = 2; unit <= 10; ++unit) finish(unit, CompilerCall::CacheResult::Miss);
  CHECK(left.text(600 * second).starts_with("11 of 100 files are done; about 1 h 29 min is left"));
}

}  // namespace wheelsmith::compile
