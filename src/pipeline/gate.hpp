#pragma once

#include <tuple>

#include "policy/policy.hpp"
#include "recipe/cell.hpp"
#include "store/manifest.hpp"

// The release gate decides from values alone. It reads no file and asks no server.
namespace wheelsmith::pipeline {

/// A wheel of the release that has passed the audit, or one that the destination has already.
struct GateWheel {
  std::string file;
  pep::WheelName name;
  std::string sha256;
  store::Manifest manifest;
  recipe::TestDemands demands;
  bool shows_stand_in = false;  ///< By its contents.
  /// At the destination, a wheel in another channel shares the sources but fills no cell.
  bool fills_cells = true;
  std::string channel;
  Strings requirements;  ///< Not known of a wheel at the destination.
  bool has_attestation = false;
};

struct GateRules {
  /// The matrix that the release must fill, by a recipe's cells or by Pythons alone.
  std::vector<recipe::Cell> cells;
  std::vector<pep::Python> pythons;
  bool has_channels = true;  ///< False for a server that keeps all files together.
  bool allow_partial = false;
  bool allow_stand_in = false;
  bool allow_mixed_sources = false;
  bool allow_outdated = false;
};

struct Verdict {
  Strings refusals;
  Strings notes;
};

/// The project, the public version and the night, which the wheels of one release share.
using ReleaseId = std::tuple<std::string, pep::Version, std::string>;
ReleaseId release_of(const pep::WheelName& name);

Verdict judge(const std::vector<GateWheel>& wheels, const std::vector<GateWheel>& published,
              const GateRules& rules, const policy::Platforms& platforms);

}  // namespace wheelsmith::pipeline
