#pragma once

#include <set>
#include <tuple>

#include "audit/audit.hpp"
#include "policy/index_rules.hpp"
#include "publish/attestation.hpp"
#include "store/identity.hpp"

// The release gate decides from values alone. It reads no file and asks no server.
namespace wheelsmith::pipeline {

struct Refusal {
  enum class Kind : std::uint8_t {
    Audit,
    Contents,  ///< A finding that is only a warning until the wheel is published.
    Unplanned,
    Failed,
    Unfinished,
    Untested,
    NoGpu,
    StandIn,
    MixedSources,
    Outdated,
    PassedOver,
    Incomplete,
    Dropped,  ///< A GPU or a Python that the previous release in the channel serves.
    Libraries,
    Attestation,
    Variant,
    Conflict,
    TooLarge
  };

  Kind kind = Kind::Audit;
  std::string message;

  bool operator==(const Refusal&) const = default;
};

/// Returns "untested", "no_gpu" and so on.
std::string_view name_of(Refusal::Kind kind);
/// Returns the option that lifts such a refusal, or nothing.
std::string_view option_for(Refusal::Kind kind);

/// A file in one channel: one that is to go there, or one that the destination has already.
struct GateFile {
  std::string file;
  store::Identity identity;
  std::string sha256;
  std::string channel;
  /// With a recipe, it has that recipe's `must_pass` and [publish] table.
  store::Manifest manifest;
  std::optional<recipe::Output> output;

  // The rest is known only of a file that is to go.
  std::uint64_t size = 0;
  Strings requirements;
  compare::Profile profile;
  std::vector<publish::Attestation> attestations;
  bool is_of_another_recipe = false;  ///< Than the one that it is published with.
  bool has_stand_in_runtime = false;
  bool has_variant_file = false;
  bool is_already_there = false;
  std::string conflict;  ///< Why the destination cannot take it under its name.

  const pep::WheelName& name() const { return identity.name; }
  bool is(recipe::Output::Kind kind) const { return (output ? output->kind : identity.kind) == kind; }
};

/// The wheels that the users of a channel have, and those that they would upgrade to.
struct Upgrade {
  std::vector<compare::Profile> older;
  std::vector<size_t> newer;  ///< Positions in GateFacts::files. There is at least one.
  /// Whether the old variants have no successors of their own names, so that all the new wheels take their
  /// place.
  bool replaces_variants = false;
  Strings systems_begun;  ///< Those for which the destination has a part of the new release already.
  std::string problem;    ///< Why the old wheels could not be read.
};

/// All that the gate goes by.
struct GateFacts {
  std::vector<GateFile> files;
  /// What the destination has of the same projects, and has not yanked. Files of other releases have neither
  /// manifest nor output.
  std::vector<GateFile> listed;
  std::vector<Upgrade> upgrades;
  audit::Result audit;
  /// The outputs that a release must have. It is empty without a recipe.
  std::vector<recipe::Output> planned;
  /// Without a recipe, these take the place of the Pythons in the manifests.
  std::vector<pep::Python> pythons;
  bool has_channels = true;  ///< False for a server that keeps all files together.
  policy::IndexRules index_rules;
  std::uint64_t largest_file = UINT64_MAX;
  Strings allowed;  ///< The --allow options that were given.
};

struct Verdict {
  std::vector<Refusal> refusals;
  Strings notes;  ///< These include what an option has lifted.
};

/// The project, the public version and the night, which the wheels of one release share.
using ReleaseId = std::tuple<std::string, pep::Version, std::string>;
ReleaseId release_of(const pep::WheelName& name);

/// The only place that refuses a release.
Verdict judge(const GateFacts& facts, const policy::Policy& policy);

}  // namespace wheelsmith::pipeline
