#pragma once

#include <cstdint>
#include <string>

#include "base/shard.hpp"
#include "sys/path.hpp"

namespace wheelsmith::compile {

/// What all the compilers of a run may take at a time.
struct MachineLimits {
  unsigned jobs = 1;
  std::uint64_t memory = 0;
};

/// What the supervisor of a running compile tells the recorder. Without one, as in `shell`, all is empty.
struct RunSettings {
  static constexpr const char* variable = "WHEELSMITH_RUN";

  std::string folder;       ///< It lasts as long as this compile.
  std::string gate_folder;  ///< All cells of the run share it.
  MachineLimits limits;
  std::uint64_t memory_per_job = 0;  ///< It stands for the peak of a file that was never compiled.
  std::string cell_folder;           ///< These two have no links in them.
  std::string toolchain_folder;
  bool uses_ccache = false;
  std::string notes_folder;   ///< It is empty if every compile must preprocess.
  std::string helper_socket;  ///< It is empty without a shared cache.
  Shard shard;
  std::int64_t start = 0;  ///< When the sources had been laid out, as CompilerCall::now counts.

  fs::path costs_file() const { return fs::path(folder) / "costs"; }
  fs::path owners_file() const { return fs::path(folder) / "owners"; }
  fs::path placeholders_folder() const { return fs::path(folder) / "placeholders"; }

  /// Reads the file that `variable` names.
  static RunSettings of_this_build();
  /// Returns the file.
  fs::path save() const;
};

}  // namespace wheelsmith::compile
