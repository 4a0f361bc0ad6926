#pragma once

#include "base/progress.hpp"
#include "repair/context.hpp"
#include "repair/plan.hpp"
#include "store/cache.hpp"
#include "wheel/zip_writer.hpp"

namespace wheelsmith::repair {

/// A wheel that only remains to be written.
struct PackedWheel {
  std::vector<wheel::PackedMember> members;
  /// Beside the input, these hold the members' bytes.
  std::set<std::shared_ptr<const sys::File>> files;
};

/// Carries a plan out. Members that do not change are left in the input, to be copied still compressed.
PackedWheel assemble(const RepairContext& context, const Plan& plan, const store::Cache& cache,
                     Progress& progress);

}  // namespace wheelsmith::repair
