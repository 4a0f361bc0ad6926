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
/// The callback may free the facts of the input's members.
PackedWheel assemble(const RepairContext& context, const Plan& plan, const store::Cache& cache,
                     Progress& progress, const std::function<void()>& when_done_with_members);

}  // namespace wheelsmith::repair
