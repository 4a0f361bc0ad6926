#pragma once

#include <string>
#include <vector>

#include "wheel/facts.hpp"

namespace wheelsmith::wheel {

/// A member whose RECORD row is not what the archive holds.
struct RecordDifference {
  enum class Kind : std::uint8_t { Unlisted, Absent, Unhashed, Changed };

  Kind kind;
  std::string path;
  std::string detail;
};

/// Compares both ways. Needs `facts.record`. Damaged members are left out, since nothing was measured.
std::vector<RecordDifference> compare_with_record(const Facts& facts);

/// Throws Rejected at the first damage, for stages that would otherwise vouch for it.
void require_intact(const Facts& facts);

/// RECORD and its signatures, which RECORD cannot cover.
bool is_record_or_signature(const Facts& facts, std::string_view path);

/// Why a member's name could make an installer write outside its folders; empty if it is safe.
std::string path_hazard(std::string_view name);

}  // namespace wheelsmith::wheel
