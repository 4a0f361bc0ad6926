#include "pipeline/gate.hpp"

#include <map>

#include "audit/audit.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pipeline/test_stage.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::pipeline {
namespace {

using Wheels = std::vector<const GateWheel*>;

std::map<ReleaseId, Wheels> by_release(const std::vector<GateWheel>& wheels) {
  std::map<ReleaseId, Wheels> releases;
  for (const GateWheel& wheel : wheels) releases[release_of(wheel.name)].push_back(&wheel);
  return releases;
}

/// Where a wheel has to pass its tests.
struct TestEnvironment {
  std::string python;  ///< Empty for any.
  recipe::AgainstList against;

  bool operator==(const TestEnvironment&) const = default;
};

/// What the passes in that environment fall short of; or empty.
std::string unmet_demand(const GateWheel& wheel, const TestEnvironment& environment) {
  const std::string& python = environment.python;
  std::vector<store::TestRun> passes = wheel.manifest.tests.passes(wheel.sha256);
  if (passes.empty())
    return "there is no test result for its hash that passed; run `wheelsmith test -r RECIPE` on it";
  const auto none_left_without = [&](const auto& is_useless) {
    std::erase_if(passes, is_useless);
    return passes.empty();
  };
  // Older releases kept one result, however many Pythons they had tested.
  if (none_left_without([&](const store::TestRun& run) {
        return !python.empty() && !run.is_legacy && run.python() != python;
      }))
    return fmt("it has not been tested on Python {}; run `wheelsmith test -r RECIPE` on it", python);
  for (const recipe::Against& against : environment.against) {
    if (none_left_without([&](const store::TestRun& run) {
          return !is_of_series(run.against()[against.package].text(), against.version);
        }))
      return fmt("it has not been tested with {} {} on Python {}; run `wheelsmith test -r RECIPE` on it",
                 against.package, against.version, python);
  }
  if (none_left_without(
          [&](const store::TestRun& run) { return wheel.demands.needs_suite && !run.has_suite(); }))
    return "it was only imported, and the recipe has a suite";
  if (none_left_without([](const store::TestRun& run) { return run.suite_awaits_gpu(); }))
    return "its suite needs a GPU, and has not run; run `wheelsmith test -r RECIPE` on a machine with one";
  if (none_left_without(
          [&](const store::TestRun& run) { return wheel.demands.needs_gpu && run.gpu().empty(); }))
    return "it was tested without a GPU, and the recipe requires one";
  return "";
}

/// A wheel can be retagged, so only its requirements and manifest tell what it was compiled against.
bool may_be_compiled_for(const GateWheel& wheel, const recipe::Cell& cell) {
  return std::ranges::all_of(cell.against, [&](const recipe::Against& against) {
    const std::string recorded = wheel.manifest.cell().against[against.package].text();
    return against.excluded_by(wheel.requirements).empty() &&
           (against.is_stable() || recorded.empty() || recorded == against.version);
  });
}

class Gate {
 public:
  Gate(const GateRules& rules, const policy::Platforms& platforms) : rules_(&rules), platforms_(&platforms) {}

  Verdict judge(const std::vector<GateWheel>& wheels, const std::vector<GateWheel>& published) && {
    for (const GateWheel& wheel : wheels) {
      require_sound_build(wheel);
      if (!wheel.name.is_sdist()) require_tests(wheel);
      require_shared_libraries(wheel, wheels, published);
      if (wheel.demands.needs_attestation && !wheel.has_attestation) note_missing_attestation(wheel);
    }
    std::map<ReleaseId, Wheels> there = by_release(published);
    for (const auto& [release, here] : by_release(wheels)) {
      require_one_state(here, there[release]);
      if (!is_shared_libraries(*here.front())) require_complete(here, there[release]);
    }
    return std::move(verdict_);
  }

 private:
  void refuse_unless(bool is_allowed, std::string_view option, const std::string& fact) {
    is_allowed ? add_unique(verdict_.notes, fact)
               : add_unique(verdict_.refusals, fmt("{}; {} publishes it anyway", fact, option));
  }

  void note_missing_attestation(const GateWheel& wheel) {
    wheel.name.label.empty()
        ? add_unique(verdict_.refusals,
                     fmt("{} has no attestation beside it, and the recipe demands one", wheel.file))
        : add_unique(
              verdict_.notes,
              "wheel variants are published without attestations, since pypi-attestations cannot sign them");
  }

  void require_sound_build(const GateWheel& wheel) {
    const store::Manifest& manifest = wheel.manifest;
    if (wheel.shows_stand_in || manifest.is_on_stand_in())
      refuse_unless(rules_->allow_stand_in, "--allow-stand-in",
                    fmt("{} was built on the stand-in ROCm, which is not AMD's build", wheel.file));
    if (!manifest.sources().parts.empty() && !manifest.wheel.sha256.empty() &&
        manifest.wheel.sha256 != wheel.sha256)
      refuse_unless(rules_->allow_mixed_sources, "--allow-mixed-sources",
                    fmt("the manifest of {} is for other bytes, so its sources are unknown", wheel.file));
    if (!manifest.outdated_by.empty())
      refuse_unless(rules_->allow_outdated, "--allow-outdated",
                    fmt("{} is outdated: {}", wheel.file, manifest.outdated_by));
    if (manifest.was_edited_in_a_shell())
      verdict_.notes.push_back(wheel.file + " was built from a tree that was open to edits");
  }

  /// Such a wheel is tested through those that require it, and fills no cell.
  bool is_shared_libraries(const GateWheel& wheel) const {
    return wheel.name.is_of_shared_libraries() &&
           (!wheel.manifest.shared_libraries().empty() ||
            std::ranges::any_of(rules_->cells, [&](const recipe::Cell& cell) {
              return pep::canonical_name(cell.project + "-libs") == wheel.name.project();
            }));
  }

  void require_shared_libraries(const GateWheel& wheel, const std::vector<GateWheel>& wheels,
                                const std::vector<GateWheel>& published) {
    const auto pin = wheel::pinned_libraries(wheel.name, wheel.requirements);
    if (!pin) return;
    const std::string contents = wheel.manifest.shared_libraries();
    bool is_found = false;
    for (const auto* group : {&wheels, &published}) {
      for (const GateWheel& other : *group) {
        if (group == &published && other.channel != wheel.channel && rules_->has_channels) continue;
        if (!wheel::holds_libraries_of(wheel.name, *pin, other.name, *platforms_)) continue;
        is_found = true;
        const std::string theirs = other.manifest.shared_libraries();
        if (!contents.empty() && !theirs.empty() && theirs != contents)
          add_unique(verdict_.refusals,
                     fmt("{} does not hold the libraries that were split from {}", other.file, wheel.file));
      }
      if (is_found) return;
    }
    // Without a manifest, it may have been split by other means, and its libraries may be on another index.
    add_unique(contents.empty() ? verdict_.notes : verdict_.refusals,
               fmt("{} requires {} {}, which is neither here nor at the destination, in its channel",
                   wheel.file, wheel.name.libraries_project(), pin->text()));
  }

  std::vector<TestEnvironment> environments_to_test(const GateWheel& wheel) const {
    std::vector<TestEnvironment> all;
    for (const recipe::Cell& cell : rules_->cells) {
      if (cell.is_optional || !fills(wheel, cell)) continue;
      for (const recipe::AgainstList& against : recipe::served_with(cell.against))
        add_unique(all, TestEnvironment{.python = cell.python.text(), .against = against});
    }
    if (rules_->cells.empty()) {
      for (const std::string& python : wheel.manifest.pythons()) all.push_back({.python = python});
    }
    if (rules_->cells.empty() || all.empty()) {
      for (const Value& cell : wheel.manifest.served_against())
        all.push_back(
            {.python = cell["python"].text(), .against = recipe::against_from_json(cell["against"])});
    }
    if (all.empty()) all.emplace_back();
    return all;
  }

  void require_tests(const GateWheel& wheel) {
    const store::TestHistory& tests = wheel.manifest.tests;
    const std::vector<store::TestRun> failures = tests.failures(wheel.sha256);
    for (const store::TestRun& run : failures) {
      add_unique(verdict_.refusals, fmt("{}: it has not passed its tests: {}. Pass them there, or use "
                                        "`wheelsmith test --dismiss REASON`",
                                        wheel.file, failure_text(run)));
    }
    for (const store::TestRun& run : tests.runs()) {
      if (run.sha256 == wheel.sha256 && !run.dismissal.empty())
        add_unique(verdict_.notes,
                   fmt("{}: a failure was dismissed ({}): {}", wheel.file, run.where(), run.dismissal));
    }
    if (!wheel.demands.needs_pass || !failures.empty() || is_shared_libraries(wheel)) return;
    for (const TestEnvironment& environment : environments_to_test(wheel)) {
      if (const std::string fault = unmet_demand(wheel, environment); !fault.empty())
        add_unique(verdict_.refusals, fmt("{}: {}", wheel.file, fault));
    }
  }

  void require_one_state(const Wheels& here, const Wheels& there) {
    Wheels all = here;
    for (const GateWheel* theirs : there) {
      // A rebuild with a build tag takes the place of the earlier wheel.
      const auto replaces_it = [&](const GateWheel* ours) {
        return (ours->channel == theirs->channel || ours->sha256 == theirs->sha256) &&
               ours->name.version == theirs->name.version && ours->name.tags() == theirs->name.tags() &&
               ours->name.label == theirs->name.label;
      };
      const auto has_replaced_it = [&](const GateWheel* other) {
        return replaces_it(other) && dotted_numbers(other->name.build) > dotted_numbers(theirs->name.build);
      };
      if (std::ranges::none_of(here, replaces_it) && std::ranges::none_of(there, has_replaced_it))
        all.push_back(theirs);
    }
    const auto states = mapped(all, [](const GateWheel* wheel) { return wheel->manifest.sources(); });
    for (size_t i = 0; i < here.size(); ++i) {
      for (size_t j = i + 1; j < all.size(); ++j) {
        const std::string part = states[i].difference_from(states[j]);
        if (part.empty()) continue;
        refuse_unless(rules_->allow_mixed_sources, "--allow-mixed-sources",
                      fmt("{} and {}{} were made from different states of {}", all[i]->file, all[j]->file,
                          j < here.size() ? "" : ", at the destination,", part));
        return;
      }
    }
  }

  bool fills(const GateWheel& wheel, const recipe::Cell& cell) const {
    const pep::WheelName& name = wheel.name;
    if (name.is_sdist() || !may_be_compiled_for(wheel, cell)) return false;
    // A variant's name has no local version, so only its manifest tells its cell.
    if (!name.label.empty())
      return cell.output().matches(name).installs() && wheel.manifest.cell().variant == cell.variant.name;
    // For PyPI, one variant is published without its local version. Then it must be the only one that is
    // selected.
    const auto installs_it = [&](const recipe::Cell& any) {
      // The cells of a stable ABI share one wheel.
      const bool shares_it = &any != &cell && any.pinned_variant() == cell.pinned_variant();
      return any.python == cell.python && !shares_it && !any.is_slimmed &&
             any.output().matches(name).installs();
    };
    return cell.output().matches(name).is_exact() || (name.version.local.empty() && installs_it(cell) &&
                                                      std::ranges::count_if(rules_->cells, installs_it) == 1);
  }

  Strings missing_pythons(const Wheels& here, const Wheels& all) const {
    Strings missing;
    for (const GateWheel* wheel : here) {
      if (wheel->name.is_sdist()) continue;
      const std::string system = audit::system_of(wheel->name, *platforms_);
      for (const pep::Python python : rules_->pythons) {
        const auto serves = [&](const GateWheel* other) {
          return other->name.version == wheel->name.version && other->name.label == wheel->name.label &&
                 other->name.serves(python) &&
                 contains(Strings{system, "any"}, audit::system_of(other->name, *platforms_));
        };
        if (std::ranges::none_of(all, serves))
          add_unique(missing, fmt("Python {} for {}{} on {}", python.text(), wheel->name.version_text,
                                  wheel->name.label.empty() ? "" : " " + wheel->name.label, system));
      }
    }
    return missing;
  }

  Strings missing_outputs(const recipe::Cell& cell, const Wheels& all) const {
    bool has_plain = false;
    bool has_variant = false;
    for (const GateWheel* wheel : all)
      (wheel->name.label.empty() ? has_plain : has_variant) |= fills(*wheel, cell);
    if (!cell.outputs.variants || !rules_->has_channels)
      return has_plain || has_variant ? Strings() : Strings{cell.id};
    Strings missing = has_plain ? Strings() : Strings{cell.id};
    if (!has_variant) missing.push_back(cell.id + " as a wheel variant");
    return missing;
  }

  void require_complete(const Wheels& here, const Wheels& there) {
    const pep::WheelName& release = here.front()->name;
    Wheels all = here;
    std::ranges::copy_if(there, std::back_inserter(all), &GateWheel::fills_cells);
    Strings missing = missing_pythons(here, all);
    Strings optional;
    for (const recipe::Cell& cell : rules_->cells) {
      if (!cell.project.empty() && pep::canonical_name(cell.project) != release.project()) {
        add_unique(verdict_.refusals,
                   fmt("the recipe is for {}, not for {}", cell.project, release.project()));
      } else {
        append(cell.is_optional ? optional : missing, missing_outputs(cell, all));
      }
    }
    const std::string title = fmt("{} {}", release.project(), release.version.without_local().text());
    if (!optional.empty())
      verdict_.notes.push_back(fmt("{} is published without the optional {}", title, join(optional, ", ")));
    if (missing.empty()) return;
    rules_->allow_partial
        ? verdict_.notes.push_back(fmt("{} is published without {}", title, join(missing, ", ")))
        : verdict_.refusals.push_back(
              fmt("{} has no wheel, here or at the destination, for {}; --allow-partial publishes it anyway",
                  title, join(missing, ", ")));
  }

  const GateRules* rules_;
  const policy::Platforms* platforms_;
  Verdict verdict_;
};

}  // namespace

ReleaseId release_of(const pep::WheelName& name) {
  return {name.project(), name.version.without_local(), name.version.nightly_date()};
}

Verdict judge(const std::vector<GateWheel>& wheels, const std::vector<GateWheel>& published,
              const GateRules& rules, const policy::Platforms& platforms) {
  return Gate(rules, platforms).judge(wheels, published);
}

}  // namespace wheelsmith::pipeline
