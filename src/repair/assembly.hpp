#pragma once

#include "base/progress.hpp"
#include "repair/plan.hpp"
#include "store/cache.hpp"
#include "wheel/facts.hpp"
#include "wheel/zip_writer.hpp"

namespace wheelsmith::repair {

/// An intact wheel that another is made from.
struct Original {
  sys::File file;
  wheel::Facts facts;
};

/// A wheel that only remains to be written.
struct PackedWheel {
  std::vector<wheel::PackedMember> members;
  /// Beside the input, these hold the members' bytes.
  std::set<std::shared_ptr<const sys::File>> files;
  Strings notes;
};

/// Carries a plan out. Members that do not change are left in the input, to be copied still compressed.
/// The callback may free the facts of the input's members.
PackedWheel assemble(const Original& original, const Plan& plan, const OutputSettings& settings,
                     const store::Cache& cache, Progress& progress,
                     const std::function<void()>& when_done_with_members);

}  // namespace wheelsmith::repair
