#pragma once

#include "compile/compiler_record.hpp"

namespace wheelsmith::compile {

/// What there is to know of a call that has just ended in this process's folder.
struct CallEvidence {
  Strings options;  ///< With those from options files and variables.
  Paths options_files;
  std::string trace;      ///< As drivers/file_trace writes it.
  std::string cache_log;  ///< ccache's log of statistics, for this call alone.
  Paths own_folders;      ///< The files in these are neither inputs nor outputs.
};

/// Sets the kind and the sources, and returns the output that the options name, if any.
std::string read_options(const Strings& options, CompilerCall& call);

/// Fills in what the call was, read and made, and adds it to the record.
void describe_and_add(CompilerCall call, const CallEvidence& evidence, const RecorderSettings& settings,
                      const CompilerRecord& record);

}  // namespace wheelsmith::compile
