#pragma once

#include <string>

#include "base/value.hpp"
#include "pipeline/build.hpp"

namespace wheelsmith::pipeline {

/// What each stage of a cell last finished, and from which inputs. It is saved after every change, so a
/// killed run loses only the stage that it was in.
class Journal {
 public:
  /// A file that is missing or unreadable counts as empty: the work is simply done again.
  Journal(fs::path file, store::Cache cache);

  /// Null if the stage has not finished. Also null if the entry's "wheel", or a file that it "depends_on",
  /// has changed, or if it "needs_folder" that is gone.
  const Value& entry(Stage stage) const;
  bool is_current(Stage stage, const std::string& inputs) const {
    return entry(stage)["inputs"].text() == inputs;
  }

  void forget(Stage stage);
  void record(Stage stage, const std::string& inputs, Value entry);

 private:
  std::string state_of_files(const Value& entry) const;

  fs::path file_;
  store::Cache cache_;
  Value entries_;
};

}  // namespace wheelsmith::pipeline
