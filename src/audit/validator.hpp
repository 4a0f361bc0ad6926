#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "audit/finding.hpp"
#include "audit/release.hpp"
#include "audit/subject.hpp"
#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

// All that a file in validators/ needs to include.
namespace wheelsmith::audit {

/// Parts of a wheel that a check cannot do without. If one is unreadable, the check is listed as blocked.
enum class Part : std::uint8_t { Archive, Name, Metadata, WheelFile, Record };

/// Without its option, a check neither runs nor counts as passed.
enum class Option : std::uint8_t { None, Index, Online, Baseline };

enum class Judges : std::uint8_t { Wheels, Sdists, Both };

/// What a check found. The hint is only for advice more exact than the validator's own `fix`. Observations
/// that differ only in their paths become one finding.
struct Observation {
  std::string path;
  std::string message;
  std::string hint;
  /// In a release, the wheel that it is about; if null, the first.
  const WheelSummary* wheel = nullptr;
  /// Only where it is not the validator's own, whose manual says when that is.
  std::optional<Severity> severity;
  bool stops_a_release = false;  ///< As in Finding.
};
using Observations = std::vector<Observation>;

/// For Observation::severity: a warning if the condition holds, and otherwise the validator's own.
constexpr std::optional<Severity> warning_if(bool is_in_doubt) {
  return is_in_doubt ? std::optional(Severity::Warning) : std::nullopt;
}
constexpr std::optional<Severity> note_if(bool is_harmless) {
  return is_harmless ? std::optional(Severity::Note) : std::nullopt;
}

struct Validator {
  std::string_view id;  ///< "FAMILY/DEFECT", as the file is named.
  Severity severity;
  std::vector<Part> needs;
  Option only_with = Option::None;
  /// These three are the check's manual: what it finds, why that matters, and what to do.
  std::string_view finds;
  std::string_view why;
  std::string_view fix;
  void (*check)(const Subject& wheel, Observations& found) = nullptr;
  /// In place of `check`, for what shows only across wheels.
  void (*check_release)(const Release& release, Observations& found) = nullptr;
  Judges judges = Judges::Wheels;
};

/// A validator's file makes one of these, and is thereby part of every audit.
struct Registered {
  Registered(Validator validator);
};

/// Sorted by id.
const std::vector<Validator>& validators();
Strings checks_and_families();
/// Null if there is none.
const Validator* find_validator(std::string_view id);

}  // namespace wheelsmith::audit
