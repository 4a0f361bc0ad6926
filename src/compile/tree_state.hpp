#pragma once

#include <cstdint>

#include "sys/path.hpp"

namespace wheelsmith::compile {

/// How far a tree has come. It is kept beside the tree, so that a shell and the next build can go on from
/// there.
struct TreeState {
  std::int64_t steps_done = 0;
  fs::path python_environment;
  bool was_opened = false;
  std::string suite;  ///< Its fingerprint before any step ran.

  static TreeState of(const fs::path& tree);
  void save(const fs::path& tree) const;
};

}  // namespace wheelsmith::compile
