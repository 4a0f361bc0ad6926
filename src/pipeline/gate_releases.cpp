#include <map>
#include <ranges>

#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/name.hpp"
#include "pipeline/gate_rules.hpp"
#include "recipe/condition.hpp"

namespace wheelsmith::pipeline {
namespace {

using GateFiles = std::vector<const GateFile*>;
using recipe::Output;

/// A file takes the place of another that has the same of these and a lower build tag.
Strings place_of(const GateFile& file) {
  return {file.channel, file.name().version_and_label(), join(file.name().tags(), " ")};
}

/// Returns those at the destination that installers will still take.
GateFiles not_replaced(const GateFiles& here, GateFiles there) {
  std::map<Strings, std::vector<std::uint64_t>> highest;
  std::set<std::string> hashes;
  for (const GateFile* file : here) {
    highest[place_of(*file)] = {UINT64_MAX};
    hashes.insert(file->sha256);
  }
  for (const GateFile* file : there)
    highest[place_of(*file)] = std::max(highest[place_of(*file)], dotted_numbers(file->name().build));
  std::erase_if(there, [&](const GateFile* file) {
    return hashes.contains(file->sha256) || highest[place_of(*file)] > dotted_numbers(file->name().build);
  });
  return there;
}

GateFiles one_of_each_source(const GateFiles& files) {
  GateFiles distinct;
  for (const GateFile* file : files) {
    const auto is_same = [&](const GateFile* other) {
      return other->manifest.made_from.has_same_sources(file->manifest.made_from);
    };
    if (std::ranges::none_of(distinct, is_same)) distinct.push_back(file);
  }
  return distinct;
}

void refuse_as_mixed(const GateFile* one, const GateFile* other, const std::string& part,
                     const GateFiles& here, Gate& gate) {
  if (!contains(here, one)) std::swap(one, other);
  gate.refuse(Refusal::Kind::MixedSources,
              fmt("{} and {}{} were made from different states of {}", one->file, other->file,
                  contains(here, other) ? "" : ", at the destination,", part));
}

void require_same_sources(const GateFiles& here, const GateFiles& all, Gate& gate) {
  // Comparing all files with each other would take quadratic time.
  const GateFiles sources = one_of_each_source(here);
  for (const GateFile* file : all) {
    for (const GateFile* given : sources) {
      const std::string part = given->manifest.made_from.difference_from(file->manifest.made_from);
      if (part.empty()) continue;
      refuse_as_mixed(given, file, part, here, gate);
      return;
    }
  }
}

recipe::ConditionContext context_of(const GateFile& wheel, const policy::Gpus& gpus) {
  const store::Manifest::Cell& cell = wheel.manifest.cell;
  recipe::ConditionContext context = {
      .variant = {.name = cell.variant,
                  .family = gpu::parse_family(cell.family).value_or(gpu::Family::Cpu),
                  .toolkit = cell.toolkit,
                  .machine = cell.machine,
                  .targets = gpus.parse_targets(cell.targets)},
      .python = pep::Python::parse(cell.python),
      .version = wheel.name().version.text()};
  for (const auto& [package, version] : cell.against)
    context.against.push_back({.package = package, .version = version});
  return context;
}

/// Returns the first of the wheels that gets steps from `rule` which it would not get from `others`.
const GateFile* first_changed_by(const recipe::StepRule& rule, const recipe::StepRules& others,
                                 const GateFiles& wheels, const Gate& gate) {
  if (contains(others, rule)) return nullptr;
  for (const GateFile* wheel : wheels) {
    const recipe::ConditionContext cell = context_of(*wheel, gate.policy.gpus);
    if (rule.applies_to(cell) && !contains(recipe::steps_for(cell, others), rule.fingerprint)) return wheel;
  }
  return nullptr;
}

/// Wheels from two states of a recipe are mixed if a part that differs bears on a wheel of each.
void require_same_steps(const GateFiles& here, const GateFiles& all, Gate& gate) {
  std::map<recipe::StepRules, GateFiles> by_recipe;
  for (const GateFile* file : all) by_recipe[file->manifest.made_from.steps].push_back(file);
  by_recipe.erase(recipe::StepRules());
  for (const auto& [ours, theirs] : std::views::cartesian_product(by_recipe, by_recipe)) {
    for (const recipe::StepRule& rule : ours.first) {
      const GateFile* with = first_changed_by(rule, theirs.first, ours.second, gate);
      const GateFile* without = with ? first_changed_by(rule, theirs.first, theirs.second, gate) : nullptr;
      if (!without || (!contains(here, with) && !contains(here, without))) continue;
      refuse_as_mixed(with, without,
                      "the build steps or variables for " + (rule.when == "{}" ? "all cells" : rule.when),
                      here, gate);
      return;
    }
  }
}

/// Returns the files at the destination that count towards the matrix: not those in some other channel.
GateFiles in_channels_of_release(const GateFiles& here, GateFiles there, const Gate& gate) {
  const auto is_in_own_channel = [](const GateFile* file) {
    return file->output && file->channel == file->output->channel();
  };
  const bool keeps_channels = std::ranges::any_of(here, is_in_own_channel);
  std::set<std::string> channels;
  for (const GateFile* file : here) channels.insert(file->channel);
  std::erase_if(there, [&](const GateFile* file) {
    return gate.facts.has_channels && !channels.contains(file->channel) &&
           !(keeps_channels && is_in_own_channel(file));
  });
  return there;
}

Strings missing_pythons(const GateFiles& here, const GateFiles& all, const Gate& gate) {
  std::map<std::string, GateFiles> by_version;
  for (const GateFile* file : all) by_version[file->name().version_and_label()].push_back(file);
  Strings missing;
  for (const GateFile* wheel : here) {
    if (wheel->name().is_sdist()) continue;
    const std::string system = compare::system_of(wheel->name(), gate.policy.platforms);
    const std::string version = wheel->name().version_and_label();
    const auto wanted =
        gate.facts.pythons.empty() ? pep::parse_pythons(wheel->manifest.recipe_pythons) : gate.facts.pythons;
    for (const pep::Python python : wanted) {
      const auto serves = [&](const GateFile* other) {
        return other->name().serves(python) &&
               contains(Strings{system, "any"}, compare::system_of(other->name(), gate.policy.platforms));
      };
      if (std::ranges::none_of(by_version[version], serves))
        add_unique(missing, fmt("Python {} for {} on {}", python.text(), version, system));
    }
  }
  return missing;
}

struct MissingOutputs {
  Strings required;
  Strings optional;
};

/// Returns the id of each output that is there, with that of each cell that it serves.
std::set<std::pair<std::string, std::string>> outputs_among(const GateFiles& all) {
  std::set<std::pair<std::string, std::string>> present;
  for (const GateFile* file : all) {
    if (!file->output) continue;
    const Output& output = *file->output;
    for (const recipe::Cell* cell : output.cells) {
      present.emplace(output.id_in(*cell, output.kind), output.kind == Output::Kind::Sdist ? "" : cell->id);
      // A recipe that plans no wheel variants is content with one in place of the plain wheel.
      if (output.kind == Output::Kind::Variant && !cell->outputs.variants)
        present.emplace(output.id_in(*cell, Output::Kind::Whole), cell->id);
    }
  }
  return present;
}

MissingOutputs missing_outputs(const GateFiles& all, const Gate& gate) {
  const auto present = outputs_among(all);
  MissingOutputs missing;
  for (const Output& output : gate.facts.planned) {
    // A wheel that bundles nothing has no shared libraries, and one that has them asks for them itself.
    if (output.kind == Output::Kind::Libraries ||
        (output.kind == Output::Kind::Variant && !gate.facts.has_channels))
      continue;
    // A source distribution keeps the version of its sources, so a nightly has none.
    if (output.kind == Output::Kind::Sdist && !all.empty() &&
        !all.front()->name().version.nightly_date().empty())
      continue;
    const std::string id = output.id();
    for (const recipe::Cell* cell : output.cells) {
      if (present.contains({id, output.kind == Output::Kind::Sdist ? "" : cell->id})) continue;
      Strings& list = cell->is_optional ? missing.optional : missing.required;
      if (list.empty() || list.back() != id) list.push_back(id);
    }
  }
  return missing;
}

/// A wheel that `retag` has renamed is of no project that the recipe plans, though the recipe built it.
bool was_renamed(const GateFile& file) {
  return file.output && !contains(Strings{"", file.name().project()}, file.output->project());
}

/// The variants of a recipe are one release, even if they have project names of their own.
ReleaseId whole_release_of(const GateFile& file) {
  ReleaseId release = release_of(file.name());
  if (file.output && !file.output->variant.project.empty() && !file.is(Output::Kind::Libraries) &&
      !was_renamed(file))
    std::get<0>(release) = pep::canonical_name(file.output->cell().project);
  return release;
}

void require_complete(const GateFiles& here, const GateFiles& there, Gate& gate) {
  GateFiles all = here;
  append(all, in_channels_of_release(here, there, gate));
  MissingOutputs missing;
  if (gate.facts.planned.empty() || was_renamed(*here.front())) {
    missing.required = missing_pythons(here, all, gate);
  } else if (std::ranges::any_of(here, [](const GateFile* file) { return file->output.has_value(); })) {
    missing = missing_outputs(all, gate);
  }
  const auto [project, version, night] = whole_release_of(*here.front());
  const std::string title = fmt("{} {}", project, version.text());
  if (!missing.optional.empty())
    gate.note(fmt("{} is published without the optional {}", title, join(missing.optional, ", ")));
  if (!missing.required.empty())
    gate.refuse(Refusal::Kind::Incomplete,
                fmt("{} is incomplete: it has no wheel, here or at the destination, for {}", title,
                    join(missing.required, ", ")));
}

bool compete_for_a_machine(const pep::WheelName& one, const pep::WheelName& other,
                           const policy::Platforms& platforms) {
  const std::string system = compare::system_of(one, platforms);
  const std::string other_system = compare::system_of(other, platforms);
  return one.label == other.label && (system == other_system || system == "any" || other_system == "any") &&
         std::ranges::any_of(one.pythons(), [&](pep::Python python) { return other.serves(python); });
}

/// Whether installers prefer `listed`, though `wheel` is a later build of the same release.
bool outranks(const GateFile& listed, const GateFile& wheel) {
  const pep::Version& theirs = listed.name().version;
  const pep::Version& ours = wheel.name().version;
  if (theirs == ours) return dotted_numbers(listed.name().build) > dotted_numbers(wheel.name().build);
  if (theirs < ours) return false;
  const std::string their_night = theirs.nightly_date();
  const std::string our_night = ours.nightly_date();
  if (!their_night.empty() && !our_night.empty() && their_night != our_night)
    return their_night < our_night && theirs.base() == ours.base();
  // Two outputs of one recipe share a channel by design, and so do a wheel and its copy for PyPI.
  const bool are_siblings =
      (listed.output && wheel.output) || contains(wheel.manifest.ancestors(), listed.file);
  return theirs.without_local() == ours.without_local() && !are_siblings;
}

}  // namespace

void require_whole_releases(Gate& gate) {
  std::map<ReleaseId, std::pair<GateFiles, GateFiles>> releases;
  for (const GateFile& file : gate.facts.files) releases[whole_release_of(file)].first.push_back(&file);
  for (const GateFile& file : gate.facts.listed) releases[whole_release_of(file)].second.push_back(&file);
  for (const auto& [release, files] : releases) {
    const auto& [here, there] = files;
    if (here.empty()) continue;
    GateFiles all = here;
    append(all, not_replaced(here, there));
    require_same_sources(here, all, gate);
    require_same_steps(here, all, gate);
    if (!here.front()->is(Output::Kind::Libraries)) require_complete(here, there, gate);
  }
}

void require_precedence(Gate& gate) {
  std::set<std::string> given;
  for (const GateFile& file : gate.facts.files) given.insert(file.file);
  std::map<Strings, GateFiles> earlier;
  const auto folder_of = [&](const GateFile& file) {
    return Strings{gate.facts.has_channels ? file.channel : "", file.name().project()};
  };
  for (const GateFile& file : gate.facts.listed) {
    if (!given.contains(file.file) && !file.name().is_sdist()) earlier[folder_of(file)].push_back(&file);
  }
  for (const GateFile& wheel : gate.facts.files) {
    // Shared libraries are pinned exactly.
    if (wheel.is_already_there || wheel.name().is_sdist() || wheel.is(Output::Kind::Libraries)) continue;
    for (const GateFile* listed : earlier[folder_of(wheel)]) {
      if (!outranks(*listed, wheel) ||
          !compete_for_a_machine(wheel.name(), listed->name(), gate.policy.platforms))
        continue;
      gate.refuse(
          Refusal::Kind::PassedOver,
          fmt("installers would prefer the older {} to {}, whose version or build tag sorts lower; give it a "
              "higher one or a channel of its own, or yank the other",
              listed->file, wheel.file));
      break;
    }
  }
}

}  // namespace wheelsmith::pipeline
