#include "compile/tree_state.hpp"

#include "base/json.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::compile {
namespace {

fs::path file_for(const fs::path& tree) { return tree.parent_path() / "tree.json"; }

}  // namespace

TreeState TreeState::of(const fs::path& tree) {
  const fs::path file = file_for(tree);
  const Value saved = sys::is_file(file) ? parse_json(sys::read_file(file), file) : Value();
  return {.steps_done = saved["steps_done"].integer(),
          .python_environment = saved["python"].text(),
          .was_opened = saved["opened"].flag(),
          .suite = saved["suite"].text()};
}

void TreeState::save(const fs::path& tree) const {
  sys::write_file(file_for(tree), to_json(Value::table({{"steps_done", steps_done},
                                                        {"python", python_environment.native()},
                                                        {"opened", was_opened},
                                                        {"suite", suite}})));
}

}  // namespace wheelsmith::compile
