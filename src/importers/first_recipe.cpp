#include "importers/first_recipe.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "importers/cibuildwheel.hpp"
#include "pep/requirement.hpp"
#include "recipe/cell.hpp"
#include "recipe/framework.hpp"
#include "recipe/merge.hpp"
#include "recipe/project_files.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/host.hpp"

namespace wheelsmith::importers {
namespace {

constexpr std::string_view rocm_text = R"(
# A release needs AMD's own ROCm. Name the pip index that RELEASES.md in github.com/ROCm/TheRock gives, and set the
# variant's toolkit to the release that you want. Until then, this machine's ROCm or a stand-in is used.
# [rocm]
# index = "URL"

# Loads the wheel's kernels on a mock of AMD's driver.
[[override]]
when.family = "rocm"
test.mock_gpu = true
)";

constexpr std::string_view targets_text = R"(
# Tell the project's build which GPUs to compile for, under the names that it reads.
# [env]
# ARCH_LIST = "{{dotted_targets}}"
)";

struct Project {
  Paths files;
  Value pyproject;

  bool has(const std::string& glob) const {
    return std::ranges::any_of(files, [&](const fs::path& file) { return matches(glob, file.native()); });
  }

  bool mentions(const Strings& texts, const Strings& names) const {
    return std::ranges::any_of(files, [&](const fs::path& file) {
      if (!matches_any(names, file.filename().native())) return false;
      const std::string content = sys::read_file(file);
      return std::ranges::any_of(texts, [&](const std::string& text) { return content.contains(text); });
    });
  }
};

std::string variants_text(const Project& project, bool only_this_machine, const policy::Policy& policy) {
  const bool has_cuda = project.has("*.cu");
  const bool has_hip = project.has("*.hip");
  const Value usual = policy.config.toml("variants.toml");
  std::string text;
  for (const Value& variant : usual["variant"].items()) {
    const Strings targets = variant["targets"].texts();
    bool is_wanted = !has_cuda && !has_hip;
    if (!targets.empty()) is_wanted = targets.front().starts_with("gfx") ? has_hip : has_cuda;
    if (only_this_machine && variant["machine"].text(sys::host_machine()) != sys::host_machine())
      is_wanted = false;
    const std::string_view start = is_wanted ? "" : "# ";
    text += fmt("\n{}[[variant]]\n", start);
    for (const auto& [key, value] : variant.fields())
      text += fmt("{}{} = {}\n", start, key, toml_value(value));
  }
  return text;
}

/// The two newest that the project allows, of those that exist for the usual CUDA.
Strings releases_for(const Project& project, const recipe::Framework& framework, Strings texts,
                     const policy::Policy& policy) {
  append(texts, project.pyproject["build-system"]["requires"].texts());
  append(texts, project.pyproject["project"]["dependencies"].texts());
  const recipe::Variant usual = {.family = gpu::Family::Cuda,
                                 .toolkit = policy.config.toml("toolchains.toml")["cuda"]["default"].text()};
  Strings releases = framework.releases();
  std::erase_if(releases, [&](const std::string& release) {
    return std::ranges::any_of(pep::valid_requirements(texts), [&](const pep::Requirement& requirement) {
      const auto numbers = dotted_numbers(release);
      return requirement.name == framework.package() && numbers.size() == 2 &&
             !requirement.versions.allows_any_of(numbers[0], numbers[1]);
    });
  });
  Strings certain = releases;
  std::erase_if(certain, [&](const std::string& release) {
    return !framework.is_fully_known(release) || !framework.lack(release, usual, std::nullopt).empty();
  });
  if (!certain.empty()) releases = certain;
  if (releases.size() > 2) releases.erase(releases.begin(), releases.end() - 2);
  return releases;
}

/// Returns whether all of those that it finds can be cross-compiled against.
bool add_frameworks(const Project& project, const policy::Policy& policy, Value& document, Strings& advice) {
  const Strings sources = {"*.c", "*.cc", "*.cpp", "*.cu", "*.cuh", "*.h", "*.hpp", "*.hip"};
  bool allows_cross_builds = true;
  for (const recipe::Framework& framework : recipe::Framework::all(policy.config)) {
    if (!project.mentions(framework.signs("signs"), {"setup.py", "build*.py", "CMakeLists.txt", "*.cmake"}))
      continue;
    const std::string& package = framework.package();
    const Strings releases = releases_for(project, framework, document["build"]["requires"].texts(), policy);
    if (releases.empty()) {
      advice.push_back(
          fmt("the project is compiled against {}; list its releases in [matrix.against]", package));
      continue;
    }
    Value matrix = Value::table({{"against", Value::table({{package, releases}})}});
    if (project.mentions(framework.signs("stable_abi_signs"), sources) &&
        !project.mentions(framework.signs("unstable_abi_signs"), sources))
      matrix.set("stable_abi", Strings{package});
    document = recipe::merge(document, Value::table({{"matrix", matrix}}));
    advice.push_back(fmt("the project is compiled against {}{}; choose its releases in [matrix.against]",
                         package, matrix["stable_abi"].is_null() ? "" : ", through the stable ABI"));
    allows_cross_builds = allows_cross_builds && framework.allows_cross_builds();
  }
  return allows_cross_builds;
}

void add_suite(const fs::path& project, Value& document, Strings& advice) {
  const auto says_what_to_run = [](const Value& table) {
    return !table["test"]["suite"].is_null() || !table["test"]["packages"].is_null() ||
           !table["test"]["smoke"].is_null();
  };
  bool has_tests =
      says_what_to_run(document) || std::ranges::any_of(document["override"].items(), says_what_to_run);
  for (const char* folder : {"tests", "test"}) {
    if (!has_tests && sys::is_folder(project / folder)) {
      document = recipe::merge(document, Value::table({{"test", Value::table({{"suite", folder}})}}));
      advice.push_back(
          fmt("the folder {} is taken for a pytest suite; list what it needs in test.requires", folder));
      has_tests = true;
    }
  }
}

}  // namespace

FirstRecipe first_recipe(const fs::path& folder, const policy::Policy& policy) {
  Project project = {.files = recipe::project_files(folder)};
  if (const fs::path file = (folder / "pyproject.toml").lexically_normal(); sys::is_file(file))
    project.pyproject = parse_toml(sys::read_file(file), file);
  CarriedOver carried = import_cibuildwheel(project.pyproject, folder, policy.config);
  FirstRecipe result = {.left_out = carried.left_out};
  Value& document = carried.recipe;
  const bool allows_cross_builds = add_frameworks(project, policy, document, result.advice);
  add_suite(folder, document, result.advice);

  result.text = "schema = 1\n" + variants_text(project, !allows_cross_builds, policy);
  if (document["matrix"]["against"].is_null() && document["env"].is_null()) result.text += targets_text;
  if (!document.fields().empty()) result.text += fmt("\n{}\n", trim(to_toml(document)));
  if (document["publish"].is_null() && document["test"].is_null())
    result.text += "\n# [test]\n# suite = \"tests\"\n";
  if (project.has("*.hip")) {
    result.text += rocm_text;
    result.advice.emplace_back("for a release, set rocm.index there, so that it is built with AMD's SDK");
  }
  return result;
}

}  // namespace wheelsmith::importers
