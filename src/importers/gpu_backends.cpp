#include "importers/gpu_backends.hpp"

#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <tuple>

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/scanner.hpp"
#include "base/text.hpp"
#include "recipe/toolkit_parts.hpp"

namespace wheelsmith::importers {
namespace {

using gpu::Family;

Strings words_of(const BuildOption& option) {
  // Only a name without separators is in camel case. In USE_cuBLAS, the capitals start no word.
  const bool is_camel_case = option.name.find_first_of("_-") == std::string::npos;
  std::string name;
  for (const char c : option.name) {
    if (is_camel_case && !name.empty() && std::islower(name.back()) != 0 && std::isupper(c) != 0) name += '_';
    name += c;
  }
  return split(replace_all(upper(name), "-", "_"), '_');
}

bool means_on(const std::string& value) {
  return contains(Strings{"1", "on", "true", "yes", "enabled"}, lower(value));
}

bool means_off(const std::string& value) {
  return contains(Strings{"0", "off", "false", "no", "disabled"}, lower(value));
}

/// On or off, as the build spells it.
OptionValue turned(const BuildOption& option, bool on) {
  const bool is_cmakes = option.kind == BuildOption::Kind::CMakeDefinition;
  const std::string usual = Strings{"0", "1", "OFF", "ON"}[(is_cmakes ? 2U : 0U) + (on ? 1U : 0U)];
  const std::string* spelt = find_by(option.values, on ? means_on : means_off, true);
  return {.option = option, .value = spelt ? *spelt : usual};
}

/// The names in a source file's #include lines.
void add_includes(std::string_view text, std::set<std::string>& names) {
  for (Scanner in(text); in.take_until("#include"), in.accept("#include");) {
    in.skip_spaces();
    if (in.accept("<") || in.accept("\""))
      names.emplace(in.take_while([](char c) { return c != '>' && c != '"' && c != '\n'; }));
  }
}

class BackendFinder {
 public:
  BackendFinder(const ProjectTree& project, const BuildFiles& build, const policy::Config& config)
      : project_(&project), build_(&build), config_(&config), rules_(&project.rules["switches"]) {
    for (const fs::path& file : project.own_sources()) add_includes(project.text_of(file), includes_);
  }

  std::optional<GpuBackend> find(Family family) const {
    const std::optional<OptionValue> own = switch_for(family);
    GpuBackend backend = {.family = family, .evidence = evidence_for(family, own)};
    if (backend.evidence.empty()) return std::nullopt;
    // Beside a switch for CUDA, one for "the GPU" means something else, such as OpenCL.
    if (const auto any_gpu = switch_with({"GPU"}); any_gpu && !switch_for(Family::Cuda))
      backend.switches.push_back(*any_gpu);
    if (own) backend.switches.push_back(*own);
    const auto other =
        switch_with(settings(family == Family::Cuda ? Family::Rocm : Family::Cuda)["words"].texts());
    if (own && other && means_on(other->value) && is_on_by_default(other->option))
      backend.switches.push_back(turned(other->option, false));
    append(backend.switches, usual_values(*build_, settings(family)["variables"]));
    backend.target_lists = target_lists_for(family);
    backend.cxx_compiler = cxx_compiler_for(family);
    backend.parts = parts_for(backend);
    return backend;
  }

 private:
  const Value& settings(Family family) const { return project_->rules[gpu::name_of(family)]; }

  bool is_on_by_default(const BuildOption& option) const {
    const Value& defined = project_->pyproject["tool"]["scikit-build"]["cmake"]["define"][option.name];
    if (defined.kind() == Value::Kind::Flag) return defined.flag();
    return means_on(defined.kind() == Value::Kind::Text ? defined.text() : option.default_value);
  }

  bool is_switch(const BuildOption& option, const std::string& word) const {
    return is_switch(option, word, words_of(option));
  }

  /// Such an option as DISABLE_CUDA needs a value only if it is on by default.
  bool is_inverse_switch(const BuildOption& option, const std::string& word) const {
    Strings words = words_of(option);
    const Strings negations = (*rules_)["negations"].texts();
    return std::erase_if(words, [&](const std::string& each) { return contains(negations, each); }) == 1 &&
           is_on_by_default(option) && is_switch(option, word, words);
  }

  bool is_switch(const BuildOption& option, const std::string& word, Strings words) const {
    if (!contains(words, word) ||
        !std::ranges::all_of(option.name, [](char c) { return is_word_character(c) || c == '-'; }))
      return false;
    // An option that is compared with other words is no plain switch.
    if (!std::ranges::all_of(option.values, [](const std::string& value) {
          return value.empty() || means_on(value) || means_off(value) || lower(value) == "auto";
        }))
      return false;
    while (contains((*rules_)["fillers"].texts(), words.back())) words.pop_back();
    if (words.back() != word) return false;
    words.pop_back();
    Strings refused = (*rules_)["never"].texts();
    append(refused, (*rules_)["negations"].texts());
    for (const Family family : {Family::Cuda, Family::Rocm})
      append(refused, settings(family)["words"].texts());
    return std::ranges::none_of(words, [&](const std::string& other) { return contains(refused, other); });
  }

  /// A build script's variable stands above CMake's options, and a project's option above those of the
  /// projects inside it, since each sets the next.
  static auto rank_of(const BuildOption& option) {
    const bool is_scripts = option.file.extension() == ".py";
    return std::tuple(!is_scripts, option.is_only_tested, std::ranges::count(option.file.native(), '/'));
  }

  static void keep_better(std::optional<OptionValue>& best, const OptionValue& other) {
    if (!best || rank_of(other.option) < rank_of(best->option)) best = other;
  }

  std::optional<OptionValue> switch_with(const Strings& words) const {
    std::optional<OptionValue> best;
    for (const std::string& word : words) {
      for (const BuildOption& option : build_->options) {
        if (is_switch(option, word)) keep_better(best, turned(option, true));
        if (is_inverse_switch(option, word)) keep_better(best, turned(option, false));
      }
    }
    return best;
  }

  std::optional<OptionValue> switch_for(Family family) const {
    std::optional<OptionValue> best = switch_with(settings(family)["words"].texts());
    for (const BuildOption& option : build_->options) {
      // HIP_PLATFORM is about HIP's own layer below, and CMake's variables are not the project's.
      if (option.values.empty() || !contains((*rules_)["selectors"].texts(), words_of(option).back()) ||
          matches_any({"*HIP_PLATFORM", "HIP_RUNTIME", "CMAKE_*"}, option.name))
        continue;
      for (const std::string& value : settings(family)["values"].texts()) {
        if (const std::string* spelt = find_by(option.values, lower, value))
          keep_better(best, {.option = option, .value = *spelt});
      }
    }
    return best;
  }

  std::string evidence_for(Family family, const std::optional<OptionValue>& own) const {
    const std::map<BuildLanguage, Strings> signs = {
        {BuildLanguage::Python, settings(family)["python"].texts()},
        {BuildLanguage::CMake, settings(family)["cmake"].texts()},
        {BuildLanguage::Meson, settings(family)["meson"].texts()}};
    for (const Mention& mention : build_->mentions) {
      if (matches_any(signs.at(mention.language), lower(mention.name)))
        return fmt("{} names {}", mention.file, mention.name);
    }
    if (own && !own->option.file.has_parent_path())
      return fmt("{} reads {}", own->option.file, own->option.name);
    // All that these backends compile is named in their build files.
    if (matches_any({"scikit_build_core.build", "mesonpy"},
                    project_->pyproject["build-system"]["build-backend"].text()))
      return "";
    const Paths sources = project_->named(settings(family)["sources"].texts());
    return sources.empty() ? "" : fmt("there is {}", sources.front());
  }

  std::vector<OptionValue> target_lists_for(Family family) const {
    std::vector<BuildOption> options = build_->options;
    // The backend's settings may define one that no CMake file of the project names.
    const std::string defined = replace_all(to_json(project_->pyproject["tool"]["scikit-build"]), "-D", " ");
    for (Scanner in(defined); in.take_while(std::not_fn(is_word_character)), !in.done();) {
      options.push_back({.kind = BuildOption::Kind::CMakeDefinition,
                         .name = std::string(in.take_while(is_word_character)),
                         .file = "pyproject.toml"});
    }
    std::vector<OptionValue> lists;
    std::set<std::pair<BuildOption::Kind, std::string>> seen;
    for (const BuildOption& option : options) {
      for (const auto& [pattern, value] : settings(family)["target_lists"].fields()) {
        if (matches(pattern, option.name) && std::ranges::all_of(option.name, is_word_character) &&
            option.kind != BuildOption::Kind::MesonOption && seen.emplace(option.kind, option.name).second)
          lists.push_back({.option = option, .value = value.text()});
      }
    }
    return lists;
  }

  std::string cxx_compiler_for(Family family) const {
    const Value& rule = settings(family)["as_cxx"];
    const bool has_language = std::ranges::any_of(build_->mentions, [&](const Mention& mention) {
      return mention.is_language && contains(settings(family)["cmake"].texts(), lower(mention.name));
    });
    return !has_language && build_->mention(BuildLanguage::CMake, rule["targets"].texts())
               ? rule["compiler"].text()
               : "";
  }

  /// Whether it is under an option that stays off.
  bool is_left_out(const Mention& mention, const GpuBackend& backend) const {
    return std::ranges::any_of(mention.conditions, [&](const std::string& name) {
      const BuildOption* option = find_by(build_->options, &BuildOption::name, name);
      if (!option || !means_off(option->default_value) || is_on_by_default(*option)) return false;
      // The switch of a project inside this one is turned on by the outer switch.
      const auto is_its_switch = [&](const std::string& word) { return is_switch(*option, word); };
      return !is_its_switch("GPU") &&
             std::ranges::none_of(settings(backend.family)["words"].texts(), is_its_switch);
    });
  }

  Strings parts_for(const GpuBackend& backend) const {
    const recipe::ToolkitParts known(backend.family, *config_);
    std::set<std::string> parts;
    // Sources also include headers for other back ends, so a library counts only if the build names it.
    const Strings header_parts = settings(backend.family)["header_parts"].texts();
    for (const std::string& name : includes_) {
      if (const std::string part = known.providing(name); contains(header_parts, part)) parts.insert(part);
    }
    for (const Mention& mention : build_->mentions) {
      // A static library is large, and many builds name it only as an alternative.
      const std::string part = known.providing(replace_all(mention.name, "_static", ""));
      if (!part.empty() && !is_left_out(mention, backend)) parts.insert(part);
    }
    parts.erase("");
    return {parts.begin(), parts.end()};
  }

  const ProjectTree* project_;
  const BuildFiles* build_;
  const policy::Config* config_;
  const Value* rules_;
  std::set<std::string> includes_;
};

}  // namespace

std::vector<GpuBackend> find_gpu_backends(const ProjectTree& project, const BuildFiles& build,
                                          const policy::Config& config) {
  const BackendFinder finder(project, build, config);
  std::vector<GpuBackend> backends;
  for (const Family family : {Family::Cuda, Family::Rocm}) {
    if (std::optional<GpuBackend> backend = finder.find(family)) backends.push_back(std::move(*backend));
  }
  return backends;
}

std::vector<OptionValue> usual_values(const BuildFiles& build, const Value& variables) {
  std::vector<OptionValue> values;
  for (const BuildOption& option : build.options) {
    for (const auto& [pattern, value] : variables.fields()) {
      if (option.kind != BuildOption::Kind::Variable || !matches(pattern, option.name)) continue;
      values.push_back(value.text().empty() ? turned(option, true)
                                            : OptionValue{.option = option, .value = value.text()});
    }
  }
  return values;
}

}  // namespace wheelsmith::importers
