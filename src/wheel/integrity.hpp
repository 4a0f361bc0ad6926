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

/// Compares the members with RECORD, which must be readable. Damaged members are left out, since they were
/// not hashed.
std::vector<RecordDifference> compare_with_record(const Facts& facts);

/// Throws Rejected if the wheel is damaged, so that no stage writes a sound-looking copy of it.
void require_intact(const Facts& facts);

/// Whether a member is RECORD or one of its signatures, which RECORD cannot cover.
bool is_record_or_signature(const Facts& facts, std::string_view path);

/// Returns why a member's name could make an installer write outside its folders, or nothing if it is safe.
std::string path_hazard(std::string_view name);

}  // namespace wheelsmith::wheel
