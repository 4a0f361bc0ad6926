#include "testing/test.hpp"

#include "base/about.hpp"
#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "testing/driver.hpp"
#include "testing/imports.hpp"
#include "testing/mock_gpu.hpp"
#include "testing/programs.hpp"
#include "testing/smoke.hpp"
#include "testing/suite.hpp"

namespace wheelsmith::testing {
namespace {

using Clock = std::chrono::steady_clock;

void look_for_gpus(const CleanRoom& room, Candidate& wheel, Result& result) {
  const Strings obstacles = wheel.take_gpus(room.find_gpus(result.notes));
  append(result.notes, obstacles);
  if (wheel.request.settings.driver_stub && wheel.gpus.empty() &&
      wheel.condition_context.variant.family != gpu::Family::Rocm) {
    room.use_driver_stub();
    result.notes.emplace_back("CUDA's stub stood in for the driver");
  }
}

void describe(const CleanRoom& room, Result& result) {
  const Candidate& wheel = room.wheel();
  result.variant = wheel.condition_context.variant.name;
  result.python = wheel.python.text();
  result.had_gpu = wheel.has_gpu;
  result.is_for_cpu_alone = wheel.is_for_cpu_alone();
  result.system = describe_machine(wheel.gpus);
  result.system.set("Python", room.base().version);
  result.system.set("wheelsmith", tool_version());
  if (room.emulator()) result.emulator = room.emulator()->text();
  if (room.emulator())
    result.system.set("emulator", fmt("{} {}", room.emulator()->name, room.emulator()->version));
  for (const auto& [name, value] : wheel.request.settings.environment) {
    if (name.starts_with("LD_")) result.notes.push_back(fmt("{} was set for the test", name));
  }
}

/// A process's output may also hold warnings, and errors that it got over.
std::string final_error_in(const std::string& output) {
  const Strings lines = split(trim(output), '\n');
  const auto last = std::ranges::find_last_if(lines, [](const std::string& line) {
    return matches_any({"*Error:*", "*Error", "*Exception:*", "*Exception"}, line) &&
           !line.contains("Warning:");
  });
  if (!last.empty()) return last.front();
  return lines.size() == 1 ? lines.front() : "";
}

/// If nothing passed and all that failed did so for want of a GPU, records that as not run and returns true.
bool set_aside_for_a_gpu(const recipe::TestSettings& settings, Result& result) {
  const auto lacks_gpu = [&](const std::string& message) {
    return matches_any(settings.no_gpu_errors, lower(final_error_in(message)));
  };
  const auto tells_of_the_wheel = [&](const Case& test) {
    return test.outcome == Outcome::Failed ? !lacks_gpu(test.message)
                                           : test.outcome != Outcome::Skipped && !test.needs_gpu;
  };
  if (std::ranges::any_of(result.tests, tells_of_the_wheel) ||
      !std::ranges::all_of(result.problems, lacks_gpu))
    return false;
  const bool any_failed = !result.problems.empty() || !result.tests_that(Outcome::Failed).empty();
  if (!any_failed && (result.has_tests_in_other_shards || !find_by(result.tests, &Case::needs_gpu, true)))
    return false;
  for (Case& test : result.tests) {
    if (test.outcome == Outcome::Failed)
      test = {.id = test.id, .outcome = Outcome::NotRun, .message = test.message, .needs_gpu = true};
  }
  if (result.tests.empty())
    result.tests.push_back(
        {.id = "the suite", .outcome = Outcome::NotRun, .message = "it needs a GPU", .needs_gpu = true});
  append(result.notes, std::exchange(result.problems, {}));
  return true;
}

/// On a machine with a GPU, most reasons that mention one ask for a second GPU or another kind. So only those
/// count there which say that the test found none at all.
bool skipped_for_want_of_gpu(const Case& test, const Candidate& wheel) {
  const recipe::TestSettings& settings = wheel.request.settings;
  if (test.kind == Case::Kind::ExpectedFailure) return false;
  std::string reason = " " + lower(test.message) + " ";
  if (!wheel.has_gpu) return matches_any(settings.gpu_reasons, reason);
  if (matches_any(settings.no_gpu_errors, reason)) return true;
  std::ranges::replace_if(reason, [](char c) { return !is_word_character(c) && c != '-'; }, ' ');
  Strings plain = words(reason);
  std::erase_if(plain,
                [](const std::string& word) { return contains(words("a an is are device devices"), word); });
  for (std::string& word : plain) {
    if (contains(words("gpus cuda rocm hip nvidia amd accelerator"), word)) word = "gpu";
  }
  return matches_any(settings.no_gpu_reasons, " " + replace_all(join(plain, " "), "gpu gpu", "gpu") + " ");
}

void run_tests(CleanRoom& room, Result& result) {
  const Candidate& wheel = room.wheel();
  const recipe::TestSettings& settings = wheel.request.settings;
  Skipping skipping(wheel);
  try {
    settings.driver.empty() ? run_suite(room, skipping, result) : run_driver(room, skipping, result);
  } catch (const Rejected& error) {
    result.problems.emplace_back(error.what());
  }
  bool any_ran = false;
  for (Case& test : result.tests) {
    any_ran = any_ran || (test.outcome != Outcome::Skipped && test.outcome != Outcome::NotRun);
    if (test.outcome == Outcome::Failed && !result.recheck) test.hint = skipping.hint_for(test.id);
    const bool skipped_itself =
        test.outcome == Outcome::Skipped && (result.recheck || !skipping.entry_for(test.id));
    if (skipped_itself && skipped_for_want_of_gpu(test, wheel)) {
      test.outcome = Outcome::NotRun;
      test.needs_gpu = true;
    }
  }
  if (!wheel.has_gpu && !wheel.is_for_cpu_alone() && !result.recheck &&
      set_aside_for_a_gpu(settings, result)) {
    result.suite_not_run = true;
    return;
  }
  if (settings.driver_stub && wheel.gpus.empty() && !result.tests_that(Outcome::Failed).empty())
    result.notes.emplace_back("tests that use a GPU fail on the stub; list any such tests in test.needs_gpu");
  if (!any_ran && !result.has_tests_in_other_shards && !result.recheck && result.problems.empty())
    result.problems.emplace_back("the suite ran no test");
}

void note_lack_of_required_gpu(const Candidate& wheel, Result& result) {
  if (!wheel.request.settings.require_gpu && (!result.suite_not_run || wheel.request.may_await_gpu)) return;
  const auto count = static_cast<size_t>(std::ranges::count_if(result.tests, &Case::needs_gpu) +
                                         std::ranges::count_if(result.checks, &Case::needs_gpu));
  if (!wheel.has_gpu) {
    result.problems.push_back(
        fmt("a GPU is required, but none here can run the wheel; {} did not run", count_of(count, "test")));
  } else if (const Case* test = find_by(result.tests, &Case::needs_gpu, true)) {
    result.problems.push_back(fmt("a GPU is required, but {} skipped for want of one, such as {}: {}",
                                  count_of(count, "test"), test->id, test->message));
  } else {
    return;
  }
  result.lacks_required_gpu = true;
}

/// It comes after the import checks, which must not lean on the packages that it installs.
void run_checks_and_suite(CleanRoom& room, const recipe::TestSettings& settings, Result& result) {
  Strings tools = settings.requirements;
  append(tools, room.requirements_of_extras(settings.extras));
  if (result.has_suite && settings.driver.empty()) tools.emplace_back("pytest>=7");
  if (!tools.empty()) room.install(tools);
  for (const recipe::SmokeCheck& smoke : result.recheck ? std::vector<recipe::SmokeCheck>() : settings.smoke)
    result.check(
        "smoke: " + smoke.name, [&] { return run_smoke_check(smoke, room, result.imported); },
        Case::Kind::Smoke);
  if (settings.mock_gpu && !result.recheck) run_on_mock_gpu(room, result);
  if (result.has_suite) run_tests(room, result);
}

void examine(Candidate& wheel, sys::File& log, Result& result) {
  const recipe::TestSettings& settings = wheel.request.settings;
  CleanRoom room(wheel, log);
  look_for_gpus(room, wheel, result);
  describe(room, result);
  result.imported = settings.imports ? *settings.imports : modules_to_import(wheel);
  ImportCheck imports(room, result.imported, result.notes);
  const bool imports_nothing = settings.imports && settings.imports->empty();
  if (!settings.import_requires.empty())
    result.notes.push_back(
        fmt("the import had {}, which the wheel does not require", join(settings.import_requires, ", ")));
  // Such a wheel has nothing to import, so the loader is asked to link its programs.
  const bool holds_only_programs = result.imported.empty() && !programs_in(wheel.facts).empty();
  const auto install = [&] {
    room.install_wheel();
    for (const auto& [package, version] : room.frameworks()) result.system.set(package, version);
    return Case{.message = count_of(room.installed().size(), "wheel")};
  };
  if (!result.check("install", install) || !result.check("import", [&] {
        if (imports_nothing) return Case{.outcome = Outcome::Skipped, .message = "test.imports is empty"};
        return holds_only_programs ? check_programs(room) : imports.run();
      }))
    return;
  result.imported = imports.modules();
  if (imports_nothing) result.notes.emplace_back("nothing was imported, since test.imports is empty");
  if (settings.oldest_glibc && !imports_nothing && !wheel.platform.version.empty() && !result.recheck)
    result.check("import on the oldest glibc", [&] {
      return holds_only_programs ? check_programs_on_oldest_system(room) : imports.run_on_oldest_system();
    });

  run_checks_and_suite(room, settings, result);
  note_lack_of_required_gpu(wheel, result);
  if (result.ok()) room.return_lent_files();
}

}  // namespace

Result test(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log) {
  const auto start = Clock::now();
  const recipe::TestSettings& settings = request.settings;
  Result result = {
      .wheel = request.wheel.filename(),
      .against = request.against.empty() ? Value() : recipe::against_json(request.against),
      .shard = request.shard.count == 1 ? "" : fmt("{}/{}", request.shard.number, request.shard.count),
      .recheck = request.recheck,
      .has_suite = !request.suite.empty() || !settings.packages.empty() || !settings.driver.empty(),
      .max_failures = settings.max_failures};
  for (const fs::path& file : settings.files()) {
    if (!sys::is_file(file)) fail("the tests need {}, which is not there", file);
  }
  try {
    Candidate wheel(request, provisioner);
    result.sha256 = wheel.facts.sha256;
    examine(wheel, log, result);
  } catch (const Rejected& error) {
    result.sha256 = sys::sha256_of_file(request.wheel);
    result.problems.emplace_back(error.what());
  }
  result.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return result;
}

}  // namespace wheelsmith::testing
