#pragma once

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// What a wheel's GPU code weighs, and what could be saved. Sizes in the wheel are estimates, since deflate
/// treats a library as a whole.
struct SizeReport {
  struct Target {
    std::string label;  ///< "sm_90", "compute_90" or "gfx950".
    std::uint64_t size = 0;
    std::uint64_t packed = 0;
    std::uint64_t packed_in_vendors_libraries = 0;  ///< A part of `packed`.
  };
  struct Saving {
    std::string kind;    ///< "slim", "split" or "compression".
    std::string target;  ///< For slim.
    std::uint64_t bytes = 0;

    /// "slim --arch sm_90"
    std::string how() const;
  };

  std::vector<Target> targets;
  std::vector<Saving> savings;

  static SizeReport of(const Subject& wheel);
  /// Clauses to end a finding with; empty for a wheel that has neither.
  std::string text() const;
};

}  // namespace wheelsmith::audit
