#pragma once

#include "recipe/cell.hpp"
#include "sys/folder.hpp"
#include "toolchain/provisioner.hpp"

namespace wheelsmith::compile {

/// A tree of a cell's sources, apart from its build's, for as long as this lives.
class TempSourceTree {
 public:
  TempSourceTree(const recipe::Cell& cell, const toolchain::Provisioner& provisioner);
  TempSourceTree(const TempSourceTree&) = delete;
  TempSourceTree& operator=(const TempSourceTree&) = delete;
  ~TempSourceTree();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  sys::FileLock lock_;
};

}  // namespace wheelsmith::compile
