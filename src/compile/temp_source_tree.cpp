#include "compile/temp_source_tree.hpp"

#include "compile/sources.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::compile {

TempSourceTree::TempSourceTree(const recipe::Cell& cell, const toolchain::Provisioner& provisioner)
    : path_(provisioner.fetcher().cache.place("work/passing-" + sys::fingerprint({cell.project})) / "source"),
      lock_(path_.parent_path() / "lock") {
  sys::File log = sys::File::scratch(path_.parent_path());
  Snapshots snapshots(provisioner.fetcher().cache, {});
  Sources(cell, provisioner, snapshots).lay_out(path_, log);
}

TempSourceTree::~TempSourceTree() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace wheelsmith::compile
