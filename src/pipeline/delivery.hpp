#pragma once

#include "pipeline/tasks.hpp"

// What a build does to the output folder. It marks an earlier file as soon as it knows that it will not give
// that file again, so that the gate refuses the file however the build ends. Delivering a file clears its
// mark.
namespace wheelsmith::pipeline {

/// Fills in the sources, patches and steps, and what the recipe says of them.
void describe_sources(store::Provenance& made_from, const recipe::Cell& cell,
                      const compile::Sources& sources);

/// Call it once the sources are known. It marks the cell's files, and the source distribution, that are from
/// other sources or settings. With `only_sdist`, it leaves the wheels alone.
void outdate_other_states(const recipe::Cell& cell, const compile::Sources& sources, const Shared& shared,
                          bool only_sdist = false);
/// Call it before the compile. It marks the cell's files whose compile had other inputs.
void outdate_other_compiles(const recipe::Cell& cell, const std::string& compile_inputs,
                            const Shared& shared);
/// Call it once the outputs are made. It marks the cell's other files of their version, and clears these.
void outdate_all_but(const std::vector<OutputFile>& outputs, const recipe::Cell& cell, const Shared& shared);
/// Returns a warning for each file of a failed cell that is still in the output folder.
Strings earlier_files_of(const recipe::Cell& cell, const Shared& shared);

/// Returns the file in the output folder that has these very bytes, or an empty path. A build's test runs go
/// into its manifest. Those of a wheel that was never delivered are not kept.
fs::path delivered_copy(const OutputFile& output, const Shared& shared);

/// Copies the outputs to the output folder, each with its manifest, which gets its own runs among those of
/// the wheel's record. Returns warnings.
Strings deliver(const BuiltWheel& wheel, const recipe::Cell& cell, const Shared& shared);
/// Copies one file, and returns where it is.
fs::path deliver_file(const fs::path& file, const store::Manifest& manifest, const Shared& shared);

}  // namespace wheelsmith::pipeline
