#pragma once

#include <string>

#include "sys/path.hpp"

namespace wheelsmith::compile {

/// Marks a tree whose backend is at work, so that a later run can go on in it if this one is stopped. The
/// mark holds the build's inputs, and its time says until when the build was alive.
class Checkpoint {
 public:
  Checkpoint(const fs::path& tree, const std::string& inputs);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint();

  /// Must be called at least once a second while the backend runs.
  void keep_alive();

  /// The inputs of the build that was stopped in this tree. Empty if none was, or if the tree has been edited
  /// since.
  static std::string inputs_of_stopped_build(const fs::path& tree);
  /// Makes build tools redo the files that they may have been writing when they were stopped.
  static void outdate_last_files(const fs::path& tree);
  static void discard(const fs::path& tree);

 private:
  fs::path file_;
  fs::file_time_type alive_until_ = fs::file_time_type::min();
};

}  // namespace wheelsmith::compile
