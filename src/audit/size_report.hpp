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
    std::uint64_t packed_in_vendors_libraries = 0;  ///< This is included in `packed`.
  };
  struct Saving {
    std::string kind;    ///< "slim", "split" or "compression".
    std::string target;  ///< The GPU to slim for, if the kind is "slim".
    std::uint64_t bytes = 0;

    /// Returns what to do, such as "slim --arch sm_90".
    std::string how() const;
  };

  std::vector<Target> targets;
  std::vector<Saving> savings;

  static SizeReport of(const Subject& wheel);
  /// Returns clauses on the sizes and savings to end a message with, or nothing if there are none.
  std::string text() const;
};

}  // namespace wheelsmith::audit
