#include "importers/first_settings.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/scanner.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pep/requirement.hpp"
#include "pep/version_file.hpp"
#include "recipe/cell.hpp"
#include "recipe/framework.hpp"
#include "recipe/merge.hpp"

namespace wheelsmith::importers {
namespace {

std::string first_of(const std::vector<Strings>& lists) {
  for (const Strings& list : lists) {
    if (!list.empty()) return list.front();
  }
  return "";
}

/// What setup.cfg gives for a key that only one of its sections has.
Strings in_setup_cfg(const ProjectTree& project, std::string_view key) {
  const std::string text = project.has("setup.cfg") ? project.text_of("setup.cfg") : "";
  for (const std::string_view line : lines(text)) {
    const auto [name, value] = split_once(line, "=");
    if (line.starts_with(key) && trim(name) == key) return {std::string(trim(value))};
  }
  return {};
}

/// A file from which the recipe reads the very version that the build will, so that a new release needs no
/// edit of the recipe.
std::string version_file_of(const Draft& draft) {
  const ProjectTree& project = draft.project;
  Strings files = draft.build.setup["version_file"].texts();
  append(files, project.pyproject["tool"]["scikit-build"]["metadata"]["version"]["input"].texts());
  if (!in_setup_cfg(project, "version").empty()) files.emplace_back("setup.cfg");
  if (!project.pyproject["tool"]["poetry"]["version"].is_null()) files.emplace_back("pyproject.toml");
  files.emplace_back("PKG-INFO");
  const std::string known = first_of({project.metadata("Version"), draft.build.setup["version"].texts()});
  for (const std::string& file : files) {
    const auto version = project.has(file) ? pep::version_in_file(project.text_of(file)) : std::nullopt;
    if (version && (known.empty() || version == pep::Version::parse(known))) return file;
  }
  return "";
}

void add_pythons(Draft& draft) {
  const auto allowed = pep::Specifiers::parse(
      first_of({draft.project.metadata("Requires-Python"), draft.build.setup["python_requires"].texts(),
                in_setup_cfg(draft.project, "python_requires")}));
  if (!allowed || !draft.document["matrix"]["python"].is_null()) return;
  auto pythons = pep::parse_pythons(draft.config.toml("defaults.toml")["matrix"]["python"].texts());
  if (std::erase_if(pythons, [&](pep::Python python) { return !allowed->allows_any_of(3, python.minor); }) >
          0 &&
      !pythons.empty())
    draft.add("matrix", {{"python", mapped(pythons, &pep::Python::text)}});
}

/// A source distribution that was packed after a build in place has modules for its author's machine, and the
/// backend would ship them beside the new ones.
void exclude_left_over_modules(Draft& draft) {
  const Strings globs = {"*.cpython-3*.so"};
  const Paths modules = draft.project.named(globs);
  if (modules.empty() || draft.project.own_sources().empty()) return;
  draft.add("source", {{"exclude", globs}});
  draft.advice.push_back(
      fmt("source.exclude leaves out the modules of an earlier build, such as {}", modules.front()));
}

bool has_text(const ProjectTree& project, const Paths& files, const Strings& texts) {
  return std::ranges::any_of(files, [&](const fs::path& file) {
    const std::string content = project.text_of(file);
    return std::ranges::any_of(texts, [&](const std::string& text) { return content.contains(text); });
  });
}

std::vector<pep::Requirement> requirements_on(const std::string& package, const Draft& draft) {
  Strings texts = draft.document["build"]["requires"].texts();
  append(texts, draft.project.pyproject["build-system"]["requires"].texts());
  append(texts, draft.project.pyproject["project"]["dependencies"].texts());
  append(texts, draft.project.metadata("Requires-Dist"));
  for (const char* key : {"install_requires", "setup_requires"})
    append(texts, draft.build.setup[key].texts());
  std::vector<pep::Requirement> requirements = pep::valid_requirements(texts);
  std::erase_if(requirements, [&](const pep::Requirement& each) {
    return each.name != package || !each.marker.empty() || each.versions.text().empty();
  });
  return requirements;
}

/// The oldest release of a series that the requirements allow, such as "0.8.2". Empty if there is none.
std::string oldest_allowed(const std::string& series, const std::vector<pep::Requirement>& requirements) {
  constexpr unsigned most_patches = 100;
  for (unsigned patch = 0; patch < most_patches; ++patch) {
    std::string release = fmt("{}.{}", series, patch);
    const auto version = pep::Version::parse(release);
    if (!version || std::ranges::all_of(requirements, [&](const pep::Requirement& each) {
          return each.versions.allows(*version);
        }))
      return release;
  }
  return "";
}

struct ReleaseChoice {
  Strings releases;
  std::string reason;
};

/// The two newest that the project allows, of those that are known to exist for the usual CUDA.
ReleaseChoice choose_releases(const recipe::Framework& framework,
                              const std::vector<pep::Requirement>& requirements,
                              const policy::Config& config) {
  const recipe::Variant usual = {.family = gpu::Family::Cuda,
                                 .toolkit = config.toml("toolchains.toml")["cuda"]["default"].text()};
  Strings allowed = framework.releases();
  std::erase_if(allowed, [&](const std::string& release) {
    const auto numbers = dotted_numbers(release);
    return numbers.size() == 2 && std::ranges::any_of(requirements, [&](const pep::Requirement& each) {
             return !each.versions.allows_any_of(numbers[0], numbers[1]);
           });
  });
  Strings certain = allowed;
  std::erase_if(certain, [&](const std::string& release) {
    return !framework.is_fully_known(release) || !framework.lack(release, usual, std::nullopt).empty();
  });
  ReleaseChoice choice = {.releases = certain.empty() ? allowed : certain,
                          .reason = "the newest that wheelsmith knows"};
  if (choice.releases.empty()) return choice;
  if (choice.releases.size() > 2) choice.releases.erase(choice.releases.begin(), choice.releases.end() - 2);
  Strings limits;
  for (const pep::Requirement& each : requirements) add_unique(limits, each.text());
  if (!limits.empty()) choice.reason += fmt(" within the project's {}", join(limits, " and "));
  const Strings newer(std::ranges::find(allowed, choice.releases.back()) + 1, allowed.end());
  if (!newer.empty())
    choice.reason += fmt(", apart from {}, of which no build for the default CUDA {} is known",
                         join(newer, " and "), usual.toolkit);
  return choice;
}

/// The top-level modules that a Python file imports unconditionally.
Strings imports_in(std::string_view text) {
  Strings modules;
  for (const std::string_view line : lines(text)) {
    if (Scanner in(line); in.accept("import ") || in.accept("from "))
      modules.emplace_back(in.take_while(is_word_character));
  }
  return modules;
}

void add_what_the_suite_needs(Draft& draft, const Paths& files) {
  const ProjectTree& project = draft.project;
  Strings extras = mapped(project.pyproject["project"]["optional-dependencies"].fields(), &Field::key);
  append(extras, project.metadata("Provides-Extra"));
  for (const std::string& extra : project.rules["test_extras"].texts()) {
    if (!contains(extras, extra) || !draft.document["test"]["extras"].is_null()) continue;
    draft.add("test", {{"extras", Strings{extra}}});
  }
  if (!draft.document["test"]["extras"].is_null() || !draft.document["test"]["requires"].is_null()) return;
  Strings imported;
  for (const fs::path& file : files) append(imported, imports_in(project.text_of(file)));
  Strings packages;
  for (const auto& [module, package] : project.rules["test_packages"].fields()) {
    if (contains(imported, module) && draft.document["matrix"]["against"][module].is_null())
      packages.push_back(package.text());
  }
  if (!packages.empty()) draft.add("test", {{"requires", packages}});
}

}  // namespace

void Draft::add(const std::string& table, Value::Table fields) {
  document = recipe::merge(document, Value::table({{table, Value::table(std::move(fields))}}));
}

void add_identity(Draft& draft, const std::string& sdist, const std::string& sha256) {
  const ProjectTree& project = draft.project;
  const Value& declared = project.pyproject["project"];
  if (!sdist.empty() || declared["requires-python"].is_null()) add_pythons(draft);
  if (!sdist.empty()) {
    const auto [name, version] = split_once(sdist, "==");
    draft.add("project",
              {{"name", name}, {"version", first_of({project.metadata("Version"), {std::string(version)}})}});
    draft.add("source", {{"sdist", fmt("{}=={}", name, "{{version}}")}, {"sha256", sha256}});
    exclude_left_over_modules(draft);
    return;
  }
  if (declared["name"].is_null()) {
    const std::string name =
        first_of({project.metadata("Name"), draft.build.setup["name"].texts(), in_setup_cfg(project, "name"),
                  project.pyproject["tool"]["poetry"]["name"].texts()});
    if (pep::is_valid_name(name)) draft.add("project", {{"name", name}});
    if (!pep::is_valid_name(name))
      draft.advice.emplace_back(
          "the project's name is not spelt out; set project.name, which `promote --lock` needs");
  }
  if (!declared["version"].is_null()) return;
  if (const std::string file = version_file_of(draft); !file.empty()) {
    draft.add("project", {{"version_file", file}});
  } else {
    draft.advice.emplace_back(
        "only the build knows the project's version; set project.version or project.version_file if a lock "
        "is "
        "to name it");
  }
}

bool add_frameworks(Draft& draft) {
  const Paths sources = draft.project.own_sources();
  Paths files = draft.build.files;
  append(files, sources);
  bool allows_cross_builds = true;
  for (const recipe::Framework& framework : recipe::Framework::all(draft.config)) {
    if (!has_text(draft.project, files, framework.signs("signs"))) continue;
    const std::string& package = framework.package();
    allows_cross_builds = allows_cross_builds && framework.allows_cross_builds();
    const std::vector<pep::Requirement> requirements = requirements_on(package, draft);
    auto [releases, reason] = choose_releases(framework, requirements, draft.config);
    if (releases.empty()) {
      draft.advice.push_back(
          fmt("the project is compiled against {}, but allows no release that wheelsmith knows; list its "
              "releases in "
              "[matrix.against]",
              package));
      continue;
    }
    const bool is_stable = has_text(draft.project, sources, framework.signs("stable_abi_signs")) &&
                           !has_text(draft.project, sources, framework.signs("unstable_abi_signs"));
    if (const std::string floor = oldest_allowed(releases.front(), requirements);
        is_stable && framework.abi_grows_in_patches() && !floor.empty())
      releases.front() = floor;
    draft.add("matrix", {{"against", Value::table({{package, releases}})}});
    if (is_stable) draft.add("matrix", {{"stable_abi", Strings{package}}});
    draft.advice.push_back(fmt("the project is compiled against {}{}; [matrix.against] has {}: {}", package,
                               is_stable ? ", through the stable ABI" : "", join(releases, " and "), reason));
  }
  return allows_cross_builds;
}

void add_build_requirements(Draft& draft) {
  Strings declared = draft.document["build"]["requires"].texts();
  append(declared, draft.project.pyproject["build-system"]["requires"].texts());
  const std::vector<pep::Requirement> known = pep::valid_requirements(declared);
  Strings lacking;
  for (const std::string& module : draft.build.imports) {
    const std::string package = draft.project.rules["build_packages"][module].text();
    if (package.empty()) continue;
    const pep::Requirement wanted = pep::Requirement::parse(package);
    if (!wanted.versions.text().empty() || !find_by(known, &pep::Requirement::name, wanted.name))
      lacking.push_back(package);
  }
  if (lacking.empty()) return;
  draft.add("build", {{"requires", lacking}});
  draft.advice.push_back(fmt("its build scripts import what it does not declare, so build.requires has {}",
                             join(lacking, " and ")));
}

void add_suite(Draft& draft) {
  const auto says_what_to_run = [](const Value& table) {
    return !table["test"]["suite"].is_null() || !table["test"]["packages"].is_null() ||
           !table["test"]["smoke"].is_null();
  };
  if (says_what_to_run(draft.document) ||
      std::ranges::any_of(draft.document["override"].items(), says_what_to_run))
    return;
  for (const std::string folder : {"tests", "test"}) {
    Paths files = draft.project.files;
    std::erase_if(files, [&](const fs::path& file) { return !matches(folder + "/*.py", file.native()); });
    Paths collected = files;
    std::erase_if(collected, [](const fs::path& file) {
      return !matches_any({"test_*.py", "*_test.py"}, file.filename().native());
    });
    // Scripts that merely have such names would run when pytest imports them, and count as no test.
    if (!has_text(draft.project, collected, {"def test"})) continue;
    draft.add("test", {{"suite", folder}});
    add_what_the_suite_needs(draft, files);
    draft.advice.push_back(
        fmt("the folder {} is taken for a pytest suite; list what else it needs in test.requires", folder));
    return;
  }
}

}  // namespace wheelsmith::importers
