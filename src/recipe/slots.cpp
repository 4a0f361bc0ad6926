#include "recipe/slots.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/name.hpp"
#include "pep/specifier.hpp"
#include "recipe/project_files.hpp"
#include "recipe/reading.hpp"

namespace wheelsmith::recipe {
namespace {

/// Whether the project is at hand, and has C or C++ but no CUDA in it.
bool is_for_cpu_alone(const Recipe& recipe) {
  const Value source = with_absolute_paths(recipe.unconditional())["source"];
  const Paths files = project_files(source["path"].text());
  const auto has = [&](const Strings& patterns) {
    return std::ranges::any_of(files,
                               [&](const fs::path& file) { return matches_any(patterns, file.native()); });
  };
  return has({"*.c", "*.cc", "*.cpp"}) && !has({"*.cu"});
}

/// Takes such parts as "-torch2.12" off the end of an id, and narrows the axes to them.
void take_axis_values(std::string& id, std::vector<Axis>& axes) {
  for (Axis& axis : axes | std::views::reverse) {
    const std::string start = "-" + Against{.package = axis.package}.label();
    const size_t at = id.rfind(start);
    const std::string version = at == std::string::npos ? "" : id.substr(at + start.size());
    if (version.empty() || dotted(dotted_numbers(version)) != version) continue;
    axis.versions = {version};
    id.erase(at);
  }
}

}  // namespace

Slots::Slots(Recipe recipe, const Selection& selection, const policy::Policy& policy)
    : recipe_(std::move(recipe)), selection_(&selection), policy_(&policy), variants_(recipe_, policy) {
  const Value matrix = recipe_.unconditional()["matrix"];
  whole_axes_ = read_axes(matrix["against"]);
  for (Axis& axis : whole_axes_) {
    if (axis.newest == 0) continue;
    const Axis* locked = find_by(selection.newest, &Axis::package, axis.package);
    const Strings known = locked ? locked->versions : Framework::load(axis.package, policy.config).releases();
    if (known.empty())
      matrix["against"].refuse(
          fmt("only an index can tell the newest releases of {}; run `wheelsmith lock`, and use --lock",
              axis.package));
    axis.versions = {known.end() - static_cast<std::ptrdiff_t>(std::min<size_t>(axis.newest, known.size())),
                     known.end()};
  }
  selected_axes_ = whole_axes_;
  for (const Axis& given : parse_axes(selection.against)) {
    if (!find_by(whole_axes_, &Axis::package, given.package)) {
      if (const std::string question = did_you_mean(given.package, mapped(whole_axes_, &Axis::package));
          !question.empty())
        fail("--against {}: {}To build against both packages, list both in [matrix.against]", given.package,
             question);
      whole_axes_.push_back(selected_axes_.emplace_back(given));
    }
    *find_by(selected_axes_, &Axis::package, given.package) = given;
    Strings& versions = find_by(whole_axes_, &Axis::package, given.package)->versions;
    for (const std::string& version : given.versions) add_unique(versions, version);
    std::ranges::sort(versions, {}, dotted_numbers);
  }
  stable_ = mapped(matrix["stable_abi"].texts(), pep::canonical_name);
  for (const std::string& package : stable_) {
    if (!find_by(whole_axes_, &Axis::package, package))
      matrix["stable_abi"].refuse(fmt("{} is not in [matrix.against]", package));
  }
  for (const Axis& axis : whole_axes_) {
    const Framework& framework = frameworks_.emplace_back(Framework::load(axis.package, policy.config));
    recipe_.layers.insert(recipe_.layers.begin() + 1, framework.recipe_layer());
  }
}

gpu::Family Slots::default_family() const {
  for (const Framework& framework : frameworks_) {
    if (const auto family = gpu::parse_family(framework.default_family());
        family && !is_for_cpu_alone(recipe_))
      return *family;
  }
  return gpu::Family::Cpu;
}

std::vector<pep::Python> Slots::pythons_of(const Variant& variant, const AgainstList& against) const {
  const Value listed =
      recipe_.under({.variant = variant, .version = recipe_.version, .against = against})["matrix"]["python"];
  auto pythons = blaming(listed, [&] { return pep::parse_pythons(listed.texts()); });
  const bool is_default = listed.place().file == recipe_.layers.front()["matrix"]["python"].place().file;
  if (const auto allowed = pep::Specifiers::parse(recipe_.requires_python); allowed && is_default) {
    std::erase_if(pythons, [&](pep::Python python) { return !allowed->allows_any_of(3, python.minor); });
  }
  return pythons;
}

/// The oldest value of the axis that can be built. It is the same whichever values are selected, so that they
/// all test one wheel.
std::string Slots::floor_of(Slot slot, size_t axis) const {
  std::string own = slot.against[axis].version;
  for (const std::string& version : whole_axes_[axis].versions) {
    if (dotted_numbers(version) >= dotted_numbers(own)) break;
    slot.against[axis].version = version;
    if (frameworks_[axis].lack(version, slot.variant, slot.python).empty() &&
        !recipe_.under(slot.context(recipe_.version))["matrix"]["skip"].flag())
      return version;
  }
  return own;
}

std::vector<Slot> Slots::slots_of(const Variant& variant, const std::vector<Axis>& axes,
                                  const std::vector<pep::Python>& pythons) const {
  std::vector<Slot> slots;
  for (const AgainstList& against : combinations(axes)) {
    for (const pep::Python python : pythons.empty() ? pythons_of(variant, against) : pythons) {
      Slot& slot = slots.emplace_back(Slot{.variant = variant, .python = python, .against = against});
      for (size_t i = 0; i < axes.size(); ++i) {
        if (contains(stable_, axes[i].package)) slot.against[i].floor = floor_of(slot, i);
      }
    }
  }
  return slots;
}

/// The id may also be that of a build, such as "cu130-abi3", or leave out the value of an axis.
std::vector<Slot> Slots::slots_named(const std::string& id, const std::vector<pep::Python>& pythons) const {
  const size_t dash = id.rfind('-');
  const std::string last = id.substr(dash + 1);
  const auto python = pep::Python::parse(last);
  std::vector<Slot> slots;
  if (dash != std::string::npos && (python || last == "abi3" || last == "py3")) {
    std::string variant = id.substr(0, dash);
    std::vector<Axis> axes = selected_axes_;
    take_axis_values(variant, axes);
    slots = slots_of(variants_.named(variant), axes, python ? std::vector{*python} : pythons);
  }
  std::erase_if(slots, [&](const Slot& slot) {
    if (python) return false;
    Cell cell = {
        .version = recipe_.version, .variant = slot.variant, .python = slot.python, .against = slot.against};
    cell.build.abi = recipe_.under(ConditionContext::of(cell))["build"]["abi"].text();
    return !cell.build_name().ends_with("-" + last);
  });
  if (slots.empty()) fail("'{}' is not a cell's id, such as gfx950-cp312", id);
  return slots;
}

std::vector<Slot> Slots::selected() const {
  std::vector<Variant> chosen;
  for (const policy::Arch& arch : policy_->gpus.parse_archs(selection_->archs))
    chosen.push_back(variants_.for_arch(arch));
  for (const std::string& name : split_commas(selection_->variants)) chosen.push_back(variants_.named(name));
  if (chosen.empty() && selection_->cells.empty()) chosen = variants_.matrix(default_family());

  const auto pythons = pep::parse_pythons(selection_->pythons);
  std::vector<Slot> slots;
  for (const Variant& variant : chosen) {
    for (const Slot& slot : slots_of(variant, selected_axes_, pythons)) add_unique(slots, slot);
  }
  for (const std::string& id : split_commas(selection_->cells)) {
    for (const Slot& slot : slots_named(id, pythons)) {
      if (chosen.empty() && !pythons.empty() && !contains(pythons, slot.python))
        fail("--python leaves out the cell {}", id);
      for (const Axis& given : chosen.empty() ? parse_axes(selection_->against) : std::vector<Axis>()) {
        if (!contains(given.versions, find_by(slot.against, &Against::package, given.package)->version))
          fail("--against leaves out the cell {}", id);
      }
      add_unique(slots, slot);
    }
  }
  return slots;
}

std::vector<Slot> Slots::all() const {
  std::vector<Slot> slots = selected();
  for (const Variant& variant : variants_.all()) append(slots, slots_of(variant, whole_axes_, {}));
  return slots;
}

std::vector<Slot> Slots::peers_of(const Slot& slot) const {
  std::vector<Axis> axes = whole_axes_;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (!slot.against[i].is_stable()) axes[i].versions = {slot.against[i].version};
  }
  return slots_of(slot.variant, axes, {});
}

std::string Slots::obstacle(const Slot& slot) const {
  for (size_t i = 0; i < frameworks_.size(); ++i) {
    if (std::string lack = frameworks_[i].lack(slot.against[i].version, slot.variant, slot.python);
        !lack.empty())
      return lack;
  }
  return "";
}

}  // namespace wheelsmith::recipe
