#pragma once

#include <array>

#include "recipe/cell.hpp"

namespace wheelsmith::pipeline {

/// The kinds of task, in their order. The last two are no tasks: they name an executor that itself failed.
enum class Stage : std::uint8_t { Setup, Compile, Repair, Audit, Test, Deliver, Job, Container };
constexpr std::array stage_names = {"setup", "compile", "repair", "audit",
                                    "test",  "deliver", "job",    "container"};
constexpr std::string_view name_of(Stage stage) { return stage_names.at(static_cast<size_t>(stage)); }
/// Throws Error for an unknown name.
Stage stage_named(std::string_view name);

/// One piece of a build's work. Edges are indices into the list of tasks.
struct Task {
  std::string id;  ///< "compile:cu130-abi3" or "test:cu130-cp312".
  Stage stage = Stage::Setup;
  /// The cell whose settings, folder and log it uses.
  const recipe::Cell* cell = nullptr;
  /// The cell that compiles the wheel that it is about.
  const recipe::Cell* maker = nullptr;
  std::vector<size_t> needs;  ///< These must pass first.
  std::vector<size_t> after;  ///< These only warm a cache, so they must end first, however they do.
};

/// Returns the tasks that take the cells, which must outlive them, as far as `until`. Those that should start
/// first come first.
std::vector<Task> plan_tasks(const std::vector<recipe::Cell>& cells, Stage until = Stage::Test);

Value tasks_json(const std::vector<Task>& tasks);

}  // namespace wheelsmith::pipeline
