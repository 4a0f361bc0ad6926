#include "cli/test_options.hpp"

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "cli/wheel_arguments.hpp"
#include "pep/name.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::cli {
namespace {

void require_module_names(const Strings& modules) {
  for (const std::string& module : modules) {
    if (!pep::is_dotted_identifier(module)) fail("'{}' is not the name of a module", module);
  }
}

/// Returns the projects of --with, but for those that the wheel was built on, against or together with.
Strings replaced_dependencies(const testing::Request& request, const store::Manifest& manifest) {
  const auto name_of = [](const fs::path& file) {
    return pep::WheelName::try_parse(file.filename().native()).value_or(pep::WheelName());
  };
  Strings own = mapped(request.against, &recipe::Against::package);
  append(own, Strings{name_of(request.wheel).project(), name_of(request.wheel).libraries_project()});
  for (const Value& base : manifest.made_from.with.items())
    append(own,
           Strings{name_of(base["file"].text()).project(), name_of(base["file"].text()).libraries_project()});
  Strings others;
  for (const fs::path& file : request.with) {
    if (!contains(own, name_of(file).project())) add_unique(others, name_of(file).project());
  }
  return others;
}

Paths skip_files(const Strings& arguments) {
  Paths files;
  for (const std::string& argument : arguments) {
    const Paths found = sys::is_folder(argument) ? sys::list_folder(argument, "*.toml") : Paths{argument};
    if (found.empty()) fail("--skips {}: there are no TOML files in this folder", argument);
    append(files, found);
  }
  return files;
}

Strings checked_requirements(std::string_view option, const Strings& texts) {
  for (const std::string& text : texts) {
    if (pep::valid_requirements({text}).empty()) fail("{} {}: this is not a requirement", option, text);
  }
  return texts;
}

}  // namespace

void TestOptions::declare(CLI::App& parser) {
  constexpr std::pair<unsigned, unsigned> any_count = {0, 999'999'999};
  recipe.declare_optional(parser, "Take the suite, smoke checks, skips and settings from this recipe");
  add_text(parser, "--tests", "DIR", suite_, "A folder or file of tests for pytest");
  add_list(parser, "--pyargs", "PACKAGE", packages_,
           "Run the tests that the wheel itself ships in this package");
  add_list(parser, "--skips", "FILE", skips_, "A skip list, or a folder of them");
  add_list(parser, "--arch", "ARCH", recipe.selection.archs,
           "The GPU targets to match skip lists against (default: the wheel's)");
  add_text(parser, "--toolkit", "VERSION", toolkit_,
           "The toolkit version to match skip lists against (default: the wheel's)");
  add_text(parser, "--python", "VERSION", python_, "The Python to use, where the wheel serves several");
  add_list(parser, "--against", "NAME=VERSION", recipe.selection.against,
           "Test with this release of a package that the wheel is compiled against");
  add_list(parser, "--with", "WHEEL", with_,
           "A dependency, or a folder of them, to install in place of the index's");
  add_list(parser, "--require", "REQUIREMENT", requirements_, "A package that the tests need");
  add_list(parser, "--import", "MODULE", imports_,
           "Import this, not every outermost package and extension module");
  add_list(parser, "--import-requires", "REQUIREMENT", import_requirements_,
           "A package that the import needs, though the wheel does not require it");
  add_list(parser, "--external", "GLOB", external_, "A library that the user's machine provides");
  add_list(parser, "--env", "NAME=VALUE", variables_, "A variable for the tests, which inherit almost none");
  add_number(parser, "--max-failures", "N", max_failures_, any_count, "How many tests may fail (default: 0)");
  add_number(parser, "--reruns", "N", reruns_, any_count,
             "Run a failed test again up to N times; if it passes, it is flaky");
  add_number(parser, "--timeout", "SECONDS", timeout_, any_count, "For each test (default: 600; 0 for none)");
  add_text(parser, "--shard", "K/N", shard_, "Run only the Kth of N parts of the suite");
  parser.add_flag("--recheck", recheck_, "Run only the skipped tests, and list those that now pass");
  parser.add_flag("--require-gpu", require_gpu_, "Fail if there is no GPU that can run the wheel");
  parser.add_flag("--allow-no-gpu", may_await_gpu_,
                  "Without a GPU, record a suite that needs one as not run, as build does");
  parser.add_flag("--driver-stub", driver_stub_, "Without an NVIDIA driver, use CUDA's stub library");
  parser.add_flag("--mock-gpu", mock_gpu_, "Let the wheel's HIP runtime load its code on a mock AMD driver");
  add_list(parser, "--launch", "CODE", launches_,
           "Python code that must launch a kernel on that mock; implies --mock-gpu");
  recipe.declare_rocm(parser);
  parser.add_flag("--no-suite", no_suite_, "Run only the imports and the recipe's smoke checks");
  parser.add_flag("--no-oldest-glibc", host_glibc_only_,
                  "Do not repeat the import on the oldest glibc that the tag promises");
}

void TestOptions::apply_to_settings(recipe::TestSettings& settings) const {
  if (!suite_.empty() && !packages_.empty()) fail("give --tests or --pyargs, not both");
  if (no_suite_ && gives_a_suite()) fail("--no-suite goes with neither --tests nor --pyargs");
  if (gives_a_suite() || no_suite_) {
    settings.suite.clear();
    settings.packages = split_commas(packages_);
  }
  if (!packages_.empty() || no_suite_) settings.driver.clear();
  if (!imports_.empty()) settings.imports = split_commas(imports_);
  require_module_names(settings.packages);
  require_module_names(settings.imports.value_or(Strings()));
  append(settings.import_requires, checked_requirements("--import-requires", import_requirements_));
  append(settings.requirements, checked_requirements("--require", requirements_));
  for (const std::string& text : variables_) {
    if (!text.contains('=') || text.starts_with('=')) fail("--env {}: write it as NAME=VALUE", text);
    settings.environment[std::string(split_once(text, "=").first)] = split_once(text, "=").second;
  }
  if (max_failures_) settings.max_failures = *max_failures_;
  if (reruns_) settings.reruns = *reruns_;
  if (timeout_) settings.test_timeout_seconds = *timeout_;
  settings.require_gpu = settings.require_gpu || require_gpu_;
  settings.driver_stub = settings.driver_stub || driver_stub_;
  settings.mock_gpu = settings.mock_gpu || mock_gpu_ || !launches_.empty();
  for (const std::string& code : launches_)
    settings.smoke.push_back({.name = printable(code), .code = code, .needs_gpu = true, .mock_gpu = true});
  settings.oldest_glibc = settings.oldest_glibc && !host_glibc_only_;
}

std::optional<pep::Python> TestOptions::python() const {
  const auto parsed = pep::Python::parse(python_);
  if (!python_.empty() && !parsed) fail("--python {}: this is not one Python, such as 3.12", python_);
  return parsed;
}

std::optional<TestOptions> TestOptions::within(const Strings& requirements, const fs::path& wheel,
                                               const Context& context) const {
  TestOptions narrowed = *this;
  Strings& kept = narrowed.recipe.selection.against;
  kept.clear();
  for (const recipe::Axis& axis : recipe::parse_axes(recipe.selection.against)) {
    const size_t before = kept.size();
    for (const std::string& version : axis.versions) {
      const std::string obstacle =
          recipe::Against{.package = axis.package, .version = version}.excluded_by(requirements);
      obstacle.empty() ? kept.push_back(axis.package + "=" + version)
                       : context.console.say(fmt("note: {} is not tested with {} {}, since it requires {}",
                                                 wheel.filename(), axis.package, version, obstacle));
    }
    if (kept.size() == before) return std::nullopt;
  }
  return narrowed;
}

std::vector<testing::Request> TestOptions::for_each_release(testing::Request request) const {
  std::vector<testing::Request> requests;
  requests.push_back(std::move(request));
  for (const recipe::Axis& axis : recipe::parse_axes(recipe.selection.against)) {
    for (testing::Request& each : std::exchange(requests, {})) {
      if (!find_by(each.against, &recipe::Against::package, axis.package))
        each.against.push_back({.package = axis.package});
      for (const std::string& version : axis.versions) {
        find_by(each.against, &recipe::Against::package, axis.package)->version = version;
        requests.push_back(each);
      }
    }
  }
  return requests;
}

void TestOptions::describe(const testing::Request& own, const testing::Request& applied,
                           pipeline::TestOccasion& occasion) const {
  for (const auto& [name, value] : applied.settings.environment) {
    const auto known = own.settings.environment.find(name);
    if (known == own.settings.environment.end() || known->second != value)
      occasion.changes.push_back(fmt("--env {}={}", name, sys::fingerprint({value})));
  }
  if (applied.settings.imports != own.settings.imports)
    occasion.changes.push_back("--import " + join(applied.settings.imports.value_or(Strings()), ","));
  if (applied.settings.reruns > own.settings.reruns)
    occasion.leniencies.push_back(fmt("--reruns {}", applied.settings.reruns));
  if (!skips_.empty()) occasion.leniencies.emplace_back("--skips");
  if (!own.variant.toolkit.empty() && applied.variant.toolkit != own.variant.toolkit)
    occasion.leniencies.push_back("--toolkit " + applied.variant.toolkit);
  // A wheel without a recipe has no settings of its own that these could fall short of.
  const store::Manifest manifest = store::read_manifest(applied.wheel);
  if (!occasion.cell && !manifest.is_built()) return;
  if (!external_.empty()) occasion.leniencies.emplace_back("--external");
  if (!requirements_.empty()) occasion.leniencies.emplace_back("--require");
  if (!import_requirements_.empty()) occasion.leniencies.emplace_back("--import-requires");
  const auto limit = [](const testing::Request& request) {
    return request.settings.test_timeout_seconds == 0 ? INT64_MAX : request.settings.test_timeout_seconds;
  };
  if (limit(applied) > limit(own)) occasion.leniencies.emplace_back("--timeout");
  for (const std::string& project : replaced_dependencies(applied, manifest))
    occasion.leniencies.push_back("--with " + project);
}

void TestOptions::apply(testing::Request& request, const Context& context) const {
  apply_to_settings(request.settings);
  if (!suite_.empty() && !fs::exists(suite_)) fail("--tests {}: no such file or folder", suite_);
  if (!suite_.empty()) request.suite = sys::normal(suite_);
  if (no_suite_) request.skips.clear();
  append(request.skips, pipeline::read_skip_lists(skip_files(skips_), context.cache, context.policy));
  append(request.external, external_);
  request.with = find_wheels(with_);
  if (!shard_.empty()) request.shard = Shard::parse(shard_);
  request.recheck = recheck_;
  request.may_await_gpu = may_await_gpu_;
  request.jobs = context.jobs;
  if (python()) request.python = python();
  if (!toolkit_.empty()) request.variant.toolkit = toolkit_version(toolkit_);
  request.variant.rocm.apply(recipe.selection.rocm);
  if (!recipe.selection.rocm.index.empty()) request.indexes.rocm = request.variant.rocm.index;
  if (!recipe.name.empty() || recipe.selection.archs.empty()) return;
  request.variant.targets.clear();
  for (const policy::Arch& arch : context.policy.gpus.parse_archs(recipe.selection.archs)) {
    request.variant.family = arch.family;
    append(request.variant.targets, arch.targets);
  }
}

}  // namespace wheelsmith::cli
