#pragma once

#include "recipe/cell.hpp"
#include "sys/folder.hpp"
#include "toolchain/provider.hpp"

namespace wheelsmith::compile {

/// A tree of a cell's sources, apart from its build's, for as long as this lives.
class PassingTree {
 public:
  PassingTree(const recipe::Cell& cell, const toolchain::Provider& provider);
  PassingTree(const PassingTree&) = delete;
  PassingTree& operator=(const PassingTree&) = delete;
  ~PassingTree();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  sys::FileLock lock_;
};

}  // namespace wheelsmith::compile
