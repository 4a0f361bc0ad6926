#pragma once

#include <functional>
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

// This header has all that a simple validator needs.
namespace wheelsmith::audit {

/// Parts of a wheel that a check cannot do without. If one is unreadable, the check is listed as blocked.
enum class Part : std::uint8_t { Archive, Name, Metadata, WheelFile, Record };

/// Without its option, a check neither runs nor counts as passed.
enum class Option : std::uint8_t { None, Index, Online, Baseline };

enum class Judges : std::uint8_t { Wheels, Sdists, Both };

/// What a check found in one file. Observations with the same words become one finding.
struct Observation {
  std::string path;
  std::string message;
  std::string hint;  ///< Advice that is more exact than the validator's `fix`, if there is any.
  /// In a release, the wheel that it is about. Null means the first wheel.
  const WheelSummary* wheel = nullptr;
  /// It replaces the validator's severity. The validator's manual must say when that happens.
  std::optional<Severity> severity;
  bool stops_a_release = false;  ///< As in Finding.
  /// The libraries, symbols or other things at fault. They are shown between `message` and `ending`.
  Strings items;
  std::string detail;  ///< It is shown in brackets after each item, and waivers ignore it.
  std::string ending;

  /// Observations that differ only in their items become one finding, which has the worst of their
  /// severities. A waiver can name single items.
  Observation& listing(const Strings& names, const std::string& after = "") {
    return set(items, names).set(ending, after);
  }
  Observation& with_detail(const std::string& text) { return set(detail, text); }
  Observation& about(const WheelSummary* one) { return set(wheel, one); }
  Observation& with_hint(const std::string& advice) { return set(hint, advice); }
  Observation& as(Severity level) { return set(severity, level); }
  Observation& error_if(bool is_certain) { return is_certain ? as(Severity::Error) : *this; }
  Observation& warning_if(bool is_in_doubt) { return is_in_doubt ? as(Severity::Warning) : *this; }
  Observation& note_if(bool is_harmless) { return is_harmless ? as(Severity::Note) : *this; }
  Observation& stopping_a_release(bool stops = true) { return set(stops_a_release, stops); }

 private:
  Observation& set(auto& field, const auto& value) {
    field = value;
    return *this;
  }
};

class Observations : public std::vector<Observation> {
 public:
  /// Sets the path that `add` gives its observations from now on.
  Observations& in(std::string_view path) {
    path_ = path;
    return *this;
  }
  Observation& add(const std::string& message) { return add_at(path_, message); }
  template <class... Args>
  Observation& add(std::format_string<const Args&...> pattern, const Args&... args) {
    return add(fmt(pattern, args...));
  }
  Observation& add_at(const std::string& path, const std::string& message) {
    return emplace_back(path, message);
  }
  template <class... Args>
  Observation& add_at(const std::string& path, std::format_string<const Args&...> pattern,
                      const Args&... args) {
    return add_at(path, fmt(pattern, args...));
  }

 private:
  std::string path_;
};

/// A validator's function. If it takes an item, such as a member or a link, it is called for each item of
/// that kind, and its observations get that item's path.
struct Check {
  template <class Item>
  using Of = void (*)(const Subject& wheel, const Item& item, Observations& found);

  Check(void (*whole)(const Subject& wheel, Observations& found)) : of_wheel(whole) {}
  Check(Of<wheel::Member> check);
  Check(Of<elf::Object> check);  ///< It is called for each of `view.binaries`.
  Check(Of<elf::Link> check);
  Check(Of<wheel::LoadScope> check);
  Check(Of<pep::Headers> check);  ///< It is called with METADATA.
  Check(Of<Description> check);
  Check(Of<Reference> check);  ///< It is called for each link and image of the README.
  /// Such a function compares the wheels of a release.
  Check(void (*across)(const Release& release, Observations& found))
      : needs{Part::Name}, of_release(across) {}

  std::vector<Part> needs;
  std::function<void(const Subject& wheel, Observations& found)> of_wheel;
  void (*of_release)(const Release& release, Observations& found) = nullptr;
};

struct Validator {
  std::string_view id;  ///< "FAMILY/DEFECT", as the file is named.
  Severity severity;
  std::vector<Part> needs;  ///< The parts that it needs, beyond those that `check` implies.
  Option only_with = Option::None;
  /// These three are the check's manual: what it finds, why that matters, and what to do.
  std::string_view finds;
  std::string_view why;
  std::string_view fix;
  Check check;
  Judges judges = Judges::Wheels;
  /// Whether --write-waivers leaves its findings out, because no project should live with them, or because a
  /// waiver would lift a limit for good.
  bool must_be_fixed = false;
};

/// A validator's file makes one of these, and is thereby part of every audit.
struct Registered {
  Registered(Validator validator);
};

/// Returns all validators, sorted by id.
const std::vector<Validator>& validators();
Strings checks_and_families();
/// Returns null if there is no such check.
const Validator* find_validator(std::string_view id);

}  // namespace wheelsmith::audit
