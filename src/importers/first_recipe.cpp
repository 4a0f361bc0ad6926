#include "importers/first_recipe.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "base/wording.hpp"
#include "importers/cibuildwheel.hpp"
#include "importers/first_settings.hpp"
#include "importers/gpu_backends.hpp"
#include "recipe/toolkit_parts.hpp"
#include "sys/host.hpp"

namespace wheelsmith::importers {
namespace {

constexpr std::string_view rocm_text = R"(# Loads the wheel's kernels on a mock of AMD's driver.
test.mock_gpu = true
# A release needs AMD's own ROCm. Name the pip index that RELEASES.md in github.com/ROCm/TheRock gives, and set the
# variant's toolkit to the release that you want. Until then, this machine's ROCm or a stand-in is used.
# rocm.index = "URL"
)";

constexpr std::string_view targets_text = R"(
# Tell the project's build which GPUs to compile for, under the names that it reads.
# [env]
# ARCH_LIST = "{{dotted_targets}}"
)";

std::string variants_text(const std::vector<GpuBackend>& backends, bool only_this_machine,
                          const policy::Policy& policy) {
  const Value usual = policy.config.toml("variants.toml");
  std::string text;
  for (const Value& variant : usual["variant"].items()) {
    const gpu::Targets targets = policy.gpus.parse_targets(variant["targets"].texts());
    bool is_wanted = targets.empty()
                         ? backends.empty()
                         : find_by(backends, &GpuBackend::family, targets.front().family) != nullptr;
    if (only_this_machine && variant["machine"].text(sys::host_machine()) != sys::host_machine())
      is_wanted = false;
    const std::string_view start = is_wanted ? "" : "# ";
    text += fmt("\n{}[[variant]]\n", start);
    for (const auto& [key, value] : variant.fields())
      text += fmt("{}{} = {}\n", start, key, toml_value(value));
  }
  return text;
}

/// The variable from which the build takes more arguments for CMake; empty if it has none.
std::string cmake_arguments_variable(const Draft& draft) {
  for (const BuildOption& option : draft.build.options) {
    if (option.kind == BuildOption::Kind::Variable &&
        matches_any({"*CMAKE_ARGS", "*CMAKE_OPTIONS"}, option.name))
      return option.name;
  }
  const bool is_scikit_build =
      draft.project.pyproject["build-system"]["build-backend"].text().starts_with("scikit_build") ||
      draft.build.mention(BuildLanguage::Python, {"skbuild*", "scikit_build*"});
  return is_scikit_build ? "CMAKE_ARGS" : "";
}

/// The lines of an override that hand these values to the build.
std::string lines_for(const std::vector<OptionValue>& values, Draft& draft) {
  Value variables = Value::table({});
  Strings meson_arguments;
  const std::string cmake_variable = cmake_arguments_variable(draft);
  for (const auto& [option, value] : values) {
    const std::string definition = fmt("-D{}={}", option.name, value);
    if (option.kind == BuildOption::Kind::Variable) {
      variables.set(option.name, value);
    } else if (option.kind == BuildOption::Kind::MesonOption) {
      meson_arguments.push_back(definition);
    } else if (!cmake_variable.empty()) {
      const std::string earlier =
          variables[cmake_variable].text(draft.document["env"][cmake_variable].text());
      variables.set(cmake_variable, trim(fmt("{} {}", earlier, definition)));
    } else if (!draft.build.mention(BuildLanguage::Python, {lower("-D" + option.name) + "*"})) {
      draft.advice.push_back(fmt("CMake may need {}, but the build takes no arguments for it", definition));
    }
  }
  std::string text;
  for (const auto& [name, value] : variables.fields()) text += fmt("env.{} = {}\n", name, toml_value(value));
  if (!meson_arguments.empty())
    text += fmt("build.config_settings.setup-args = {}\n", toml_value(meson_arguments));
  return text;
}

std::string override_for(const GpuBackend& backend, Draft& draft) {
  const bool is_rocm = backend.family == gpu::Family::Rocm;
  const Strings switches = mapped(backend.switches, [](const OptionValue& each) {
    return fmt("{}={} ({})", each.option.name, each.value, each.option.file);
  });
  draft.advice.push_back(
      fmt("it can be built for {}, since {}; {}", is_rocm ? "ROCm" : "CUDA", backend.evidence,
          switches.empty() ? "no switch for that was found, so the build has to find the toolkit itself"
                           : "the recipe sets " + join(switches, " and ")));
  std::vector<OptionValue> values = backend.switches;
  for (const OptionValue& list : backend.target_lists) {
    if (list.option.kind == BuildOption::Kind::Variable || !cmake_arguments_variable(draft).empty())
      values.push_back(list);
  }
  std::string text = lines_for(values, draft);
  if (!backend.cxx_compiler.empty())
    text +=
        fmt("# The project compiles its kernels as C++.\nenv.CXX = {}\n", toml_value(backend.cxx_compiler));
  if (!backend.parts.empty())
    text += recipe::ToolkitParts(backend.family, draft.config).line_for(backend.parts) + "\n";
  if (contains(backend.parts, draft.config.toml("toolchains.toml")["cuda"]["driver_stub"]["package"].text()))
    text += "# Lets the wheel be imported on a machine without NVIDIA's driver.\ntest.driver_stub = true\n";
  if (is_rocm) {
    text += rocm_text;
    draft.advice.emplace_back("for a release, set rocm.index there, so that it is built with AMD's SDK");
    if (!draft.document["matrix"]["against"]["torch"].is_null())
      draft.advice.emplace_back(
          "the ROCm variant needs a torch for ROCm; name its index in indexes.base.torch");
  }
  return text.empty() ? ""
                      : fmt("\n[[override]]\nwhen.family = \"{}\"\n{}", gpu::name_of(backend.family), text);
}

/// Takes tables out of the document, and returns them as text.
std::string take_sections(Value& document, const Strings& names) {
  Value taken = Value::table({});
  for (const std::string& name : names) {
    if (!document[name].is_null()) taken.set(name, document[name]);
    document.erase(name);
  }
  return to_toml(taken);
}

}  // namespace

FirstRecipe first_recipe(const ProjectSource& source, const policy::Policy& policy,
                         const std::function<fs::path()>& python) {
  const ProjectTree project = ProjectTree::read(source.folder, policy.config.toml("init.toml"));
  const BuildFiles build = BuildFiles::read(project, python);
  const std::vector<GpuBackend> backends = find_gpu_backends(project, build, policy.config);
  const CarriedOver carried = import_cibuildwheel(
      {.project = project, .is_beside_recipe = source.sdist.empty(), .is_for_gpus = !backends.empty()},
      policy.config);
  Draft draft = {.project = project, .build = build, .config = policy.config, .document = carried.recipe};
  for (const std::string& file : build.unread) draft.advice.push_back("could not read " + file);
  add_identity(draft, source.sdist, source.sha256);
  // Meson needs a cross file, which only the user can write.
  const bool allows_cross_builds = add_frameworks(draft) && !contains(build.files, "meson.build");
  add_build_requirements(draft);
  add_suite(draft);
  for (const auto& [option, value] : usual_values(build, project.rules["variables"]))
    draft.add("env", {{option.name, value}});
  std::string overrides;
  for (const GpuBackend& backend : backends) overrides += override_for(backend, draft);

  Value& document = draft.document;
  std::string text = "schema = 1\n" + take_sections(document, {"project", "source"});
  text += variants_text(backends, !allows_cross_builds, policy);
  if (document["matrix"]["against"].is_null() && document["env"].is_null()) text += targets_text;
  if (!document.fields().empty()) text += fmt("\n{}\n", trim(to_toml(document)));
  if (document["publish"].is_null() && document["test"].is_null())
    text += "\n# [test]\n# suite = \"tests\"\n";
  return {.text = text + overrides, .advice = mapped(draft.advice, printable), .left_out = carried.left_out};
}

}  // namespace wheelsmith::importers
