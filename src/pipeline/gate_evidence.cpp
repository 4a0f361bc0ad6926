#include "base/text.hpp"
#include "base/wording.hpp"
#include "pipeline/gate_rules.hpp"

namespace wheelsmith::pipeline {
namespace {

using store::TestRun;

/// Says what keeps a pass on the right Python from counting.
std::string shortfall_of(const TestRun& pass, const store::TestEnvironment& wanted) {
  const store::TestEnvironment& given = pass.environment;
  if (given.suite.empty() && !wanted.suite.empty()) return "it was only imported, and the recipe has a suite";
  if (!given.suite_location.empty() && given.suite_location != store::unrecorded)
    return fmt("it passed with --tests {}, which never counts as the recipe's own suite", given.suite);
  if (given.checks != wanted.checks && given.checks != store::unrecorded)
    return "it passed other checks than the recipe now has";
  return fmt("its pass ({}) is not of the recipe's own tests", pass.where());
}

void refuse_without_gpu(const GateFile& wheel, const std::string& fact, Gate& gate) {
  const bool is_allowed_by_recipe =
      recipe::PublishSettings::read(wheel.manifest.recipe["publish"]).allow_no_gpu;
  if (is_allowed_by_recipe || gate.allows(Refusal::Kind::Untested)) {
    gate.note(fmt("{}: {} ({})", wheel.file, fact,
                  is_allowed_by_recipe ? "publish.allow_no_gpu" : "--allow-untested"));
  } else {
    gate.refuse(Refusal::Kind::NoGpu, fmt("{}: {}", wheel.file, fact));
  }
}

void refuse_untested(const GateFile& wheel, const std::string& fact, Gate& gate) {
  if (recipe::PublishSettings::read(wheel.manifest.recipe["publish"]).require_tests) {
    gate.refuse(Refusal::Kind::Untested, fmt("{}: {}", wheel.file, fact));
  } else {
    gate.note(fmt("{}: {} (publish.require_tests is false)", wheel.file, fact));
  }
}

/// Another recipe may be a changed one on another machine, or merely a weaker one. So its tests must have
/// passed before a failure lapses.
store::TestRuns standing_failures(const GateFile& wheel) {
  if (!wheel.is_of_another_recipe) return wheel.manifest.open_failures(wheel.sha256);
  const store::TestRuns results = store::results_for(wheel.manifest.test_runs, wheel.sha256);
  store::TestRuns failures = store::unresolved(wheel.manifest.test_runs, wheel.sha256);
  std::erase_if(failures, [&](const TestRun& failure) {
    const auto takes_its_place = [&](const TestRun& run) {
      return run.found_no_fault() && run.time > failure.time &&
             run.environment.python == failure.environment.python &&
             wheel.manifest.plans(run.environment.fingerprint());
    };
    return failure.found_no_fault() ||
           (!wheel.manifest.still_wants(failure) && std::ranges::any_of(results, takes_its_place));
  });
  return failures;
}

/// Returns false if a failure stands.
bool require_no_failure(const GateFile& wheel, Gate& gate) {
  const store::TestRuns failures = standing_failures(wheel);
  for (const TestRun& run : store::results_for(wheel.manifest.test_runs, wheel.sha256)) {
    if (run.outcome == TestRun::Outcome::Passed) continue;
    if (!run.dismissed.empty()) {
      gate.note(fmt("{}: a failure was dismissed ({}): {}", wheel.file, run.where(), run.dismissed));
    } else if (run.outcome == TestRun::Outcome::LackedGpu) {
      if (wheel.manifest.still_wants(run))
        refuse_without_gpu(wheel, fmt("a run that required a GPU had none ({})", run.where()), gate);
    } else if (!find_by(failures, &TestRun::id, run.id)) {
      gate.note(
          fmt("{}: it failed checks that the recipe has since changed: {}", wheel.file, run.failure_text()));
    }
  }
  for (const TestRun& run : failures) {
    gate.refuse(
        run.outcome == TestRun::Outcome::Unfinished ? Refusal::Kind::Unfinished : Refusal::Kind::Failed,
        fmt("{}: it has not passed its tests: {}. Pass them there, or use `wheelsmith test --dismiss "
            "REASON`, "
            "with --from INDEX if it is staged",
            wheel.file, run.failure_text()));
  }
  if (!failures.empty() && wheel.is_already_there)
    gate.note(fmt(
        "{} is at the destination already, and can be installed and promoted from there; `wheelsmith yank` "
        "withdraws it",
        wheel.file));
  return failures.empty();
}

/// A failure lapses when the recipe's tests change, but it still outweighs the older passes of the old tests.
store::TestRuns passes_that_count(const GateFile& wheel) {
  const store::TestRuns lapsed = store::unresolved(wheel.manifest.test_runs, wheel.sha256);
  store::TestRuns passes = store::results_for(wheel.manifest.test_runs, wheel.sha256);
  std::erase_if(passes, [&](const TestRun& pass) {
    const auto outweighs_it = [&](const TestRun& run) {
      const store::TestEnvironment& place = pass.environment;
      return !run.found_no_fault() && run.time > pass.time &&
             (place.python == run.environment.python || place.python == store::unrecorded);
    };
    const bool is_of_present_tests = !pass.planned.empty() && wheel.manifest.still_wants(pass);
    return !pass.found_no_fault() || (!is_of_present_tests && std::ranges::any_of(lapsed, outweighs_it));
  });
  return passes;
}

/// Whether installers give that Python another wheel of the release, which is for a newer stable ABI.
bool is_served_by_another(const GateFile& wheel, const std::string& python_text, const Gate& gate) {
  const pep::WheelName& own = wheel.name();
  const auto python = pep::Python::parse(python_text);
  const auto is_preferred = [&](const GateFile& other) {
    const pep::WheelName& name = other.name();
    return other.channel == wheel.channel && name.project() == own.project() &&
           name.version_and_label() == own.version_and_label() && name.build == own.build &&
           name.platforms == own.platforms && name.serves(*python) &&
           name.pythons().front().minor > own.pythons().front().minor;
  };
  return python && own.abis == Strings{"abi3"} &&
         (std::ranges::any_of(gate.facts.files, is_preferred) ||
          std::ranges::any_of(gate.facts.listed, is_preferred));
}

void require_pass_in(const store::TestEnvironment& wanted, const store::TestRuns& passes,
                     const GateFile& wheel, Gate& gate) {
  const TestRun* near = nullptr;
  const TestRun* without_gpu = nullptr;
  for (const TestRun& pass : passes) {
    if (!pass.environment.covers(wanted)) {
      const store::TestEnvironment place = {.python = pass.environment.python,
                                            .against = pass.environment.against};
      if (place.covers({.python = wanted.python, .against = wanted.against})) near = &pass;
      continue;
    }
    if (pass.awaiting_gpu == 0 && (!wanted.needs_gpu || !pass.gpu.empty())) return;
    without_gpu = &pass;
  }
  if (is_served_by_another(wheel, wanted.python, gate)) return;
  if (without_gpu) {
    const std::string what =
        without_gpu->awaiting_gpu == 0
            ? "the recipe requires a GPU, and it was tested without one"
            : fmt("{} that a GPU must run did not run", count_of(without_gpu->awaiting_gpu, "test"));
    refuse_without_gpu(
        wheel, fmt("{} on {}; run `wheelsmith test -r RECIPE` on a machine with a GPU", what, wanted.place()),
        gate);
    return;
  }
  refuse_untested(wheel,
                  fmt("{}; run `wheelsmith test -r RECIPE` on it",
                      near ? shortfall_of(*near, wanted) : "it has not been tested on " + wanted.place()),
                  gate);
}

}  // namespace

void require_evidence(const GateFile& wheel, Gate& gate) {
  if (!require_no_failure(wheel, gate)) return;
  const store::TestRuns passes = passes_that_count(wheel);
  if (wheel.is(recipe::Output::Kind::Libraries)) {
    refuse_untested(wheel,
                    "it is tested through the wheels that require it, and none is here or at the destination",
                    gate);
  } else if (passes.empty()) {
    refuse_untested(wheel,
                    fmt("there is no test result for its hash that passed; run `wheelsmith test{}` on it, "
                        "with --from INDEX if it is staged",
                        wheel.manifest.must_pass.empty() ? "" : " -r RECIPE"),
                    gate);
  } else {
    // A wheel without a recipe has no environments, so any pass will do.
    for (const store::TestEnvironment& wanted : wheel.manifest.must_pass)
      require_pass_in(wanted, passes, wheel, gate);
  }
}

}  // namespace wheelsmith::pipeline
