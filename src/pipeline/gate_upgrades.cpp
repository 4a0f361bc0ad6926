#include "base/text.hpp"
#include "base/wording.hpp"
#include "compare/losses.hpp"
#include "compare/pairing.hpp"
#include "pipeline/gate_rules.hpp"

namespace wheelsmith::pipeline {
namespace {

class UpgradeJudge {
 public:
  UpgradeJudge(const Upgrade& upgrade, Gate& gate)
      : upgrade_(&upgrade),
        gate_(&gate),
        files_(mapped(upgrade.newer, [&](size_t i) { return &gate.facts.files[i]; })),
        older_(mapped(upgrade.older, [](const compare::Profile& it) { return &it; })),
        newer_(mapped(files_, [](const GateFile* file) { return &file->profile; })) {}

  void run() {
    if (!upgrade_->problem.empty()) {
      gate_->refuse(
          Refusal::Kind::Dropped,
          fmt("{} cannot be compared with the release before it{}, so it may drop a GPU or a Python: {}",
              title(), place(), upgrade_->problem));
      return;
    }
    judge_gpus();
    judge_pythons();
  }

 private:
  std::string title() const {
    return fmt("{} {}", files_.front()->name().project(), files_.front()->name().version_and_label());
  }
  std::string place() const {
    const std::string& channel = files_.front()->channel;
    return gate_->facts.has_channels && !channel.empty() ? fmt(" in the channel '{}'", channel) : "";
  }

  /// What a later command may still add is not dropped, if the user has said that more is to come.
  void refuse(const std::string& fact, bool may_follow) {
    gate_->refuse(may_follow && gate_->allows(Refusal::Kind::Incomplete) ? Refusal::Kind::Incomplete
                                                                         : Refusal::Kind::Dropped,
                  fact);
  }

  /// Returns each old wheel with the new ones among which its users will choose.
  std::vector<std::pair<const compare::Profile*, compare::Profiles>> choices() const {
    std::vector<std::pair<const compare::Profile*, compare::Profiles>> all;
    for (const compare::Profile* old : upgrade_->replaces_variants ? older_ : compare::Profiles()) {
      compare::Profiles fitting = newer_;
      std::erase_if(fitting, [&](const compare::Profile* it) { return !it->installs_on(old->system); });
      if (!fitting.empty()) all.emplace_back(old, fitting);
    }
    for (const GateFile* file : upgrade_->replaces_variants ? std::vector<const GateFile*>() : files_) {
      const compare::Profile* old = compare::predecessor_of(file->profile, older_, newer_);
      if (old && !file->is_already_there) all.emplace_back(old, compare::Profiles{&file->profile});
    }
    return all;
  }

  void judge_gpus() {
    // The wheels of all Pythons usually lose the same, which is said once.
    std::map<std::pair<std::string, Strings>, Strings> losers;
    for (const auto& [old, successors] : choices()) {
      const Strings lost = compare::lost_gpus(*old, successors, gate_->policy.gpus);
      if (!lost.empty()) add_unique(losers[{old->name->version_and_label(), lost}], successors.front()->file);
      if (!old->gpu_code.empty() && successors.front()->unread_libraries)
        gate_->note(
            fmt("the GPUs of {} are not all compared with the previous release's, since its shared "
                "libraries are not at hand",
                successors.front()->file));
    }
    for (const auto& [loss, files] : losers)
      refuse(fmt("{} {} no code for {}, unlike version {}{}", abridged(files, 1),
                 files.size() == 1 ? "has" : "have", join(loss.second, ", "), loss.first, place()),
             upgrade_->replaces_variants);
  }

  /// A Python that the recipe still has is not dropped, and the rule for complete releases asks for its
  /// wheel.
  std::vector<pep::Python> planned_pythons(const std::string& system) const {
    std::vector<pep::Python> planned;
    for (const GateFile* file : files_) {
      if (!file->profile.installs_on(system)) continue;
      append(planned, file->output ? mapped(*file->output->cell().peers, &recipe::Cell::python)
                                   : pep::parse_pythons(file->manifest.recipe_pythons));
    }
    return planned;
  }

  bool has_wheel_for(const std::string& platform) const {
    return std::ranges::any_of(newer_, [&](const compare::Profile* it) { return it->installs_on(platform); });
  }

  void judge_pythons() {
    const std::string before = older_.front()->name->version_and_label();
    for (auto [system, pythons] : compare::lost_pythons(older_, newer_, gate_->policy)) {
      if (contains(upgrade_->systems_begun, system)) continue;
      // Each kind of machine may publish its own wheels.
      if (!has_wheel_for(system)) {
        gate_->note(
            fmt("{} has no wheel for {} so far, unlike version {}{}", title(), system, before, place()));
        continue;
      }
      const std::vector<pep::Python> planned = planned_pythons(system);
      std::erase_if(pythons, [&](pep::Python python) { return contains(planned, python); });
      if (!pythons.empty())
        refuse(fmt("{} has no wheel for Python {} on {}, unlike version {}{}", title(),
                   join(mapped(pythons, &pep::Python::text), ", "), system, before, place()),
               planned.empty());
    }
  }

  const Upgrade* upgrade_;
  Gate* gate_;
  std::vector<const GateFile*> files_;
  compare::Profiles older_;
  compare::Profiles newer_;
};

}  // namespace

void require_nothing_dropped(const Upgrade& upgrade, Gate& gate) { UpgradeJudge(upgrade, gate).run(); }

}  // namespace wheelsmith::pipeline
