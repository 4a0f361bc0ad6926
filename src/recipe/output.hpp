#pragma once

#include "recipe/cell.hpp"

namespace wheelsmith::recipe {

/// A file that a release has. Every command takes a wheel's settings from the output that it is.
struct Output {
  enum class Kind : std::uint8_t { Whole, Slim, Libraries, Variant, Sdist };

  Kind kind = Kind::Whole;
  /// The cells that it serves, which must outlive it. It has the settings of the first.
  std::vector<const Cell*> cells;
  /// A value of --arch. Shared libraries and a wheel variant have it too, if they come from a slimmed wheel.
  std::string slimmed_for;
  /// That of the cells, but with this file's targets, local version and channel. A slimmed wheel is named as
  /// if `build --arch` had compiled it for its targets.
  Variant variant;
  std::string nightly_local_version;
  Strings needs;  ///< The ids of the outputs that must be installed with it.

  static Output of(const Cell& cell, Kind kind, const std::optional<policy::Arch>& slimmed_for);

  const Cell& cell() const { return *cells.front(); }
  /// Returns "cu130-cp312", "cu130-abi3/sm_90/variant", "cu130/libraries" or "sdist".
  std::string id() const { return id_in(cell(), kind); }
  /// Returns the id of the output of that kind, with the same targets, that another cell gives.
  std::string id_in(const Cell& other, Kind other_kind) const;
  /// Wheel variants all go to the top of an index, whose name is empty.
  std::string channel() const { return kind == Kind::Variant || kind == Kind::Sdist ? "" : variant.channel; }
  /// Returns the canonical name of the file's project, or nothing if only the build backend knows it.
  std::string project() const;
  bool has_local_version_of(const pep::WheelName& name) const;
};

/// Returns "whole", "slim", "libraries", "variant" or "sdist".
std::string_view name_of(Output::Kind kind);

/// Returns the wheels that a cell's compile gives. Each comes after the one that it is made from.
std::vector<Output> outputs_of(const Cell& cell, const policy::Gpus& gpus);
/// Returns every file that the cells give, each once.
std::vector<Output> outputs_of(const std::vector<Cell>& cells, const policy::Gpus& gpus);

/// Returns those of `output.slim` that give the cell a further wheel.
std::vector<policy::Arch> archs_to_slim_for(const Cell& cell, const policy::Gpus& gpus);
/// Whether a variant is compiled for each of those GPUs, or for an older one whose code they run.
bool has_code_for(const Variant& variant, const policy::Arch& arch, const policy::Gpus& gpus);

/// Whether the wheel has that local version, or on its night the one that the pattern gives.
bool has_local_version(const pep::WheelName& name, const std::string& local_version,
                       const std::string& nightly_pattern);
/// Whether the cell's Python would take the wheel, on its machine and on Linux with glibc.
bool installs_on(const pep::WheelName& name, const Cell& cell);

}  // namespace wheelsmith::recipe
