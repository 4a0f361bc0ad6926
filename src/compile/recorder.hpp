#pragma once

#include "compile/compiler_record.hpp"
#include "recipe/cell.hpp"
#include "toolchain/toolchain.hpp"

// Each compiler's wrapper has wheelsmith itself, as the recorder, run it. The recorder gives the call the
// cell's CPU and GPU targets, traces its files, measures it, and adds it to the cell's record.
namespace wheelsmith::compile {

/// Writes what the recorder needs into the record's folder. The calls that are there already stay.
void set_up_recorder(const CompilerRecord& record, const recipe::Cell& cell,
                     const toolchain::Toolchain& toolchain, const toolchain::Provisioner& provisioner);

/// Adds the variables by which a build's compilers reach the recorder. The record's bin/ must be on PATH too.
void add_recorder_variables(const CompilerRecord& record, sys::Environment& environment);

/// Runs the command, in a build's environment, and returns its exit code.
int run_and_record(const Strings& argv);

}  // namespace wheelsmith::compile
