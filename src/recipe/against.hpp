#pragma once

#include <string>
#include <vector>

#include "base/value.hpp"

namespace wheelsmith::recipe {

/// One value of an axis of [matrix.against]: a package that a cell is compiled against and tested with.
struct Against {
  std::string package;  ///< Canonical.
  std::string version;  ///< A series, such as "2.12".
  /// On the package's stable ABI, the series that the one wheel for all of the values is compiled against.
  /// Otherwise empty.
  std::string floor;
  std::string locked;  ///< The exact version that a lock has for the tests; may be empty.

  bool is_stable() const { return !floor.empty(); }
  const std::string& built_against() const { return is_stable() ? floor : version; }
  /// "torch2.12"
  std::string label() const;
  /// What the compile installs, what the wheel requires, and what the tests install.
  std::string build_pin() const;
  std::string wheel_requirement() const;
  std::string test_pin() const;
  /// The first of these requirements that no release of the series meets; empty if there is none.
  std::string excluded_by(const Strings& requirements) const;

  bool operator==(const Against&) const = default;
};

using AgainstList = std::vector<Against>;

/// The values that a package takes in a matrix.
struct Axis {
  std::string package;
  Strings versions;  ///< The oldest first.
  /// For "newest 3", that number. `versions` is then empty until the releases are known.
  std::uint64_t newest = 0;
};

std::vector<AgainstList> combinations(const std::vector<Axis>& axes);

/// From [matrix.against], or a `when` or skip list's `against`. Throws an Error with file and line.
std::vector<Axis> read_axes(const Value& table);
/// From values of --against, such as "torch=2.11,2.12". Throws Error.
std::vector<Axis> parse_axes(const Strings& arguments);

/// { "torch": "2.12" }, and back.
Value against_json(const AgainstList& against);
AgainstList against_from_json(const Value& json);
/// "-torch2.12", for ids. With `pinned_only`, the values that share a wheel are left out.
std::string id_part(const AgainstList& against, bool pinned_only = false);
/// "torch 2.12 and numpy 2", from such a table.
std::string against_text(const Value& json);

}  // namespace wheelsmith::recipe
