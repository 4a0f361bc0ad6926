#pragma once

#include "compile/shipped_binaries.hpp"

namespace wheelsmith::compile {

/// Returns the objects in a file that a link has read, which is an object itself or a static library.
std::vector<CompilerCall::Object> objects_in(const fs::path& file);

/// Returns, by the wheel's member, the objects in it that come from a compiler outside the record, and not
/// from the tracked sources. Nothing is known of their options or their age.
std::map<std::string, Strings> unseen_objects(const ShippedBinaries& binaries, const CompilerRecord& record,
                                              const CompilerCalls& calls, const Request& request);

}  // namespace wheelsmith::compile
