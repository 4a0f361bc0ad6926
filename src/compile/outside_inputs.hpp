#pragma once

#include "compile/compiler_record.hpp"
#include "store/cache.hpp"

namespace wheelsmith::compile {

/// The files outside the cache that the compilers read or looked for. What is inside, such as the copy of the
/// sources and the provisioned tools, is known by the compile's other inputs.
struct OutsideInputs {
  Paths files;
  /// These have changed or appeared since a compiler first went for them.
  Paths edited;

  static OutsideInputs of(const CompilerRecord& record, const CompilerCalls& calls,
                          const store::Cache& cache);
};

}  // namespace wheelsmith::compile
