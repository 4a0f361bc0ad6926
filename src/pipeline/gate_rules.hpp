#pragma once

#include "pipeline/gate.hpp"

// The rules that `judge` applies.
//
// A wheel for the stable ABI needs no pass on a Python for which the release has a wheel with a newer tag.
// Without a recipe, a variant is complete if it has the Pythons that its manifests name.
namespace wheelsmith::pipeline {

/// What the rules read, and where they say what they find.
class Gate {
 public:
  Gate(const GateFacts& known, const policy::Policy& rules) : facts(known), policy(rules) {}

  /// Becomes a note if an option allows it.
  void refuse(Refusal::Kind kind, const std::string& fact);
  void note(const std::string& fact);
  bool allows(Refusal::Kind kind) const { return contains(facts.allowed, option_for(kind)); }

  const GateFacts& facts;
  const policy::Policy& policy;
  Verdict verdict;

 private:
  std::set<std::string> said_;
};

/// A wheel needs a pass in each of its recipe's environments, and no failure that stands.
void require_evidence(const GateFile& wheel, Gate& gate);

/// The files of one version come from one state of the sources, and together fill the matrix.
void require_whole_releases(Gate& gate);
/// Installers must prefer each wheel to what its channel has from earlier builds.
void require_precedence(Gate& gate);
/// Whoever the previous release served must be served by the new one.
void require_nothing_dropped(const Upgrade& upgrade, Gate& gate);

}  // namespace wheelsmith::pipeline
