#include "pipeline/scheduler.hpp"

#include <doctest/doctest.h>

#include "base/request_inputs.hpp"

namespace wheelsmith::pipeline {
namespace {

recipe::Cell cell_of(const std::string& variant, unsigned minor, const std::string& abi = "") {
  return {.id = fmt("{}-cp3{}", variant, minor),
          .variant = {.name = variant},
          .python = {.minor = minor},
          .build = {.abi = abi},
          .resolved = Value::table({})};
}

/// Steps a scheduler by the ids of its tasks.
class Steps {
 public:
  Steps(std::vector<recipe::Cell> cells, unsigned jobs, Stage until = Stage::Test)
      : cells_(std::move(cells)), scheduler_(plan_tasks(cells_, until), jobs) {}

  /// Starts all that can start, and lets each setup pass at once. Returns "ID xJOBS" for compiles, else "ID".
  Strings start() {
    Strings started;
    while (const auto next = scheduler_.next()) {
      const Task& task = next->task;
      if (task.stage == Stage::Setup) {
        scheduler_.finish(next->index, {.has_passed = !contains(failing, task.id)});
      } else {
        started.push_back(task.stage == Stage::Compile ? fmt("{} x{}", task.id, next->jobs) : task.id);
      }
    }
    return started;
  }

  void finish(const std::string& id, const std::string& tag = "") {
    const auto index =
        static_cast<size_t>(find_by(scheduler_.tasks(), &Task::id, id) - scheduler_.tasks().data());
    REQUIRE(scheduler_.state_of(index) == Scheduler::State::Running);
    Scheduler::End end = {.has_passed = !contains(failing, id)};
    if (!tag.empty()) end.wheel = pep::WheelName::parse(fmt("p-1-{}-linux_x86_64.whl", tag));
    scheduler_.finish(index, end);
  }

  /// Ends the tasks in the order of their starts, and returns them.
  Strings run_to_the_end() {
    Strings all = start();
    for (size_t i = 0; i < all.size(); ++i) {
      all[i] = std::string(split_once(all[i], " ").first);
      finish(all[i]);
      append(all, start());
    }
    CHECK(scheduler_.is_idle());
    return all;
  }

  Strings failing;

 private:
  std::vector<recipe::Cell> cells_;
  Scheduler scheduler_;
};

TEST_CASE("one job finishes a cell before it begins the next") {
  CHECK(Steps({cell_of("a", 13), cell_of("a", 12)}, 1).run_to_the_end() ==
        Strings{"compile:a-cp312", "repair:a-cp312", "audit:a-cp312", "test:a-cp312", "deliver:a-cp312",
                "compile:a-cp313", "repair:a-cp313", "audit:a-cp313", "test:a-cp313", "deliver:a-cp313"});
}

TEST_CASE("the oldest Python warms the cache with all jobs, and the others then share them") {
  Steps steps({cell_of("a", 11), cell_of("a", 12), cell_of("a", 13)}, 8);
  CHECK(steps.start() == Strings{"compile:a-cp311 x8"});
  steps.finish("compile:a-cp311");
  CHECK(steps.start() == Strings{"repair:a-cp311", "compile:a-cp312 x4", "compile:a-cp313 x4"});
}

TEST_CASE("compiles never have more jobs in all than were given") {
  Steps steps({cell_of("a", 11), cell_of("b", 11), cell_of("a", 12), cell_of("a", 13), cell_of("a", 14)}, 12,
              Stage::Compile);
  CHECK(steps.start() == Strings{"compile:a-cp311 x6", "compile:b-cp311 x6"});
  steps.finish("compile:a-cp311");
  CHECK(steps.start() == Strings{"compile:a-cp312 x3", "compile:a-cp313 x3"});
  steps.finish("compile:b-cp311");
  CHECK(steps.start() == Strings{"compile:a-cp314 x4"});
}

TEST_CASE("a failure blocks its own cell, but not those that only come after it") {
  Steps steps({cell_of("a", 12), cell_of("a", 13)}, 1, Stage::Audit);
  steps.failing = {"compile:a-cp312"};
  CHECK(steps.run_to_the_end() ==
        Strings{"compile:a-cp312", "compile:a-cp313", "repair:a-cp313", "audit:a-cp313", "deliver:a-cp313"});
}

TEST_CASE("a promised wheel is made once, and delivered only if every Python passes") {
  Steps steps({cell_of("a", 12, "abi3"), cell_of("a", 13, "abi3")}, 1);
  Strings expected = {"compile:a-abi3", "repair:a-abi3", "audit:a-abi3", "test:a-cp312", "test:a-cp313"};
  SUBCASE("all pass") { expected.emplace_back("deliver:a-abi3"); }
  SUBCASE("a test fails") { steps.failing = {"test:a-cp313"}; }
  CHECK(steps.run_to_the_end() == expected);
}

TEST_CASE("a first wheel that turns out to serve the others takes their place") {
  Steps steps({cell_of("a", 12), cell_of("a", 13)}, 2);
  Strings expected = {"repair:a-cp312", "audit:a-cp312", "test:a-cp312"};
  SUBCASE("all pass") { append(expected, Strings{"test:a-cp313", "deliver:a-cp312"}); }
  SUBCASE("the other's test fails") {
    steps.failing = {"test:a-cp313"};
    expected.emplace_back("test:a-cp313");
  }
  SUBCASE("the other's setup has failed before") { steps.failing = {"setup:a-cp313"}; }
  steps.start();
  steps.finish("compile:a-cp312", "cp312-abi3");
  CHECK(steps.run_to_the_end() == expected);
}

TEST_CASE("a Python with other settings is compiled, and its own wheel is kept if it has its own name") {
  std::vector<recipe::Cell> cells = {cell_of("a", 12), cell_of("a", 13)};
  cells[1].resolved.set("env", Value::table({{"FLAGS", "-DNEW"}}));
  Steps steps(cells, 2);
  steps.start();
  steps.finish("compile:a-cp312", "cp312-abi3");
  CHECK(steps.start() == Strings{"repair:a-cp312", "compile:a-cp313 x2"});
  steps.finish("repair:a-cp312");
  steps.finish("compile:a-cp313", "cp313-abi3");
  const Strings rest = steps.run_to_the_end();
  CHECK(Strings(rest.end() - 2, rest.end()) == Strings{"deliver:a-cp312", "deliver:a-cp313"});
}

TEST_CASE("of two wheels with one name the older Python's is kept, whichever is compiled first") {
  Steps steps({cell_of("a", 11), cell_of("a", 12), cell_of("a", 13)}, 4);
  steps.failing = {"repair:a-cp311"};
  steps.start();
  steps.finish("compile:a-cp311", "cp311-cp311");
  steps.start();
  steps.finish("repair:a-cp311");
  SUBCASE("the younger first") {
    steps.finish("compile:a-cp313", "cp312-abi3");
    CHECK(steps.start().empty());
    steps.finish("compile:a-cp312", "cp312-abi3");
  }
  SUBCASE("the older first") {
    steps.finish("compile:a-cp312", "cp312-abi3");
    steps.finish("compile:a-cp313", "cp312-abi3");
  }
  CHECK(steps.run_to_the_end() ==
        Strings{"repair:a-cp312", "audit:a-cp312", "test:a-cp312", "test:a-cp313", "deliver:a-cp312"});
}

TEST_CASE("every field of a request is an input, at any depth") {
  recipe::TestSettings settings = {.smoke = {{.name = "one"}}};
  Inputs before;
  add_fields(before, settings);
  settings.smoke.front().flags = {"-O2"};
  settings.max_failures = 1;
  Inputs after;
  add_fields(after, settings);
  std::erase_if(after, [&](const auto& input) { return before.at(input.first) == input.second; });
  CHECK(mapped(after, [](const auto& input) { return input.first; }) == Strings{"max failures", "smoke"});
  CHECK(serialized(Strings{"a", "b"}) != serialized(Strings{"ab"}));
}

}  // namespace
}  // namespace wheelsmith::pipeline
