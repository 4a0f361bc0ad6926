#include "pipeline/planner.hpp"

#include "base/error.hpp"

namespace wheelsmith::pipeline {

Planner::Planner(recipe::Recipe recipe, recipe::Selection selection, std::optional<Lock> lock,
                 const policy::Policy& policy)
    : recipe_(std::move(recipe)),
      selection_(std::move(selection)),
      lock_(std::move(lock)),
      policy_(&policy) {}

const std::vector<recipe::Cell>& Planner::cells_for(const recipe::Selection& selection) {
  const std::vector<Strings> key = {selection.archs,   selection.variants,
                                    selection.pythons, selection.cells,
                                    selection.against, {selection.night ? selection.night->date : ""}};
  if (!plans_.contains(key))
    plans_.emplace(
        key, lock_ ? lock_->plan(recipe_, selection, *policy_) : recipe::plan(recipe_, selection, *policy_));
  return plans_.at(key);
}

bool Planner::selects_variants() const {
  return !selection_.archs.empty() || !selection_.variants.empty() || !selection_.cells.empty();
}

recipe::Selection Planner::on_night_of(const store::Identity& file) const {
  recipe::Selection selection = selection_;
  const auto own = pep::Version::parse(recipe_.version);
  const std::string date = file.name.version.nightly_date();
  if (own && *own != file.name.version.without_local() && !date.empty()) selection.night = {.date = date};
  return selection;
}

recipe::Selection Planner::claimed_by(const store::Identity& file, bool keeps_variants) {
  recipe::Selection selection = on_night_of(file);
  if (!keeps_variants) {
    selection.archs = selection.cells = selection.variants = {};
    if (!file.variant.empty()) selection.variants = {file.variant};
  }
  const bool has_one_python = !file.name.is_sdist() && pep::Python::parse(file.name.abis.front());
  if (selection.cells.empty())
    selection.pythons = has_one_python ? Strings{file.name.abis.front()} : Strings();
  std::map<std::string, std::string> releases = file.against;
  for (const recipe::Against& against : selected().front().against) {
    const std::string named = file.name.local().release_of(against.package);
    if (!named.empty()) releases.try_emplace(against.package, named);
    if (against.is_stable()) releases.erase(against.package);
  }
  if (!releases.empty() && selection.cells.empty())
    selection.against = mapped(releases, [](const auto& entry) { return entry.first + "=" + entry.second; });
  return selection;
}

std::optional<recipe::Output> Planner::identify(const store::Identity& file) {
  if (auto output = store::identify(file, cells_for(on_night_of(file)), policy_->gpus)) return output;
  try {
    return store::identify(file, cells_for(claimed_by(file, false)), policy_->gpus);
  } catch (const Error&) {
    return std::nullopt;  // The recipe has no such variant, Python or release.
  }
}

std::optional<recipe::Output> Planner::adopt(const store::Identity& file) {
  if (auto output = store::adopt(file, cells_for(on_night_of(file)), policy_->gpus)) return output;
  return store::adopt(file, cells_for(claimed_by(file, true)), policy_->gpus);
}

std::optional<recipe::Output> Planner::find(const store::Identity& file) {
  if (auto output = identify(file)) return output;
  if (!selects_variants() || !file.name.local().empty() || !file.variant.empty()) return std::nullopt;
  std::optional<recipe::Output> output = adopt(file);
  if (!output) return std::nullopt;
  // With the variant's name, the rest of what a file must agree in is checked as for any other.
  store::Identity named = file;
  named.variant = output->cell().variant.name;
  named.is_retagged = true;
  for (const recipe::Against& against : output->cell().against)
    named.against[against.package] = against.version;
  return identify(named);
}

bool Planner::is_selected(const store::Identity& file) {
  return store::identify(file, cells_for(on_night_of(file)), policy_->gpus).has_value();
}

recipe::Output Planner::settings_for(const store::Identity& file) {
  std::optional<recipe::Output> output = store::identify(file, cells_for(on_night_of(file)), policy_->gpus);
  if (!output && selects_variants()) output = adopt(file);
  if (!output) output = identify(file);
  // A wheel that has not been repaired has no local version yet.
  if (!output && file.name.local().empty()) output = adopt(file);
  if (!output)
    fail("{} does not say which cell {} belongs to; select its variant with --variant or --arch",
         recipe_.file, file.name.file_name());
  std::erase_if(output->cells, [variant = output->cell().pinned_variant()](const recipe::Cell* cell) {
    return cell->pinned_variant() != variant;
  });
  return *output;
}

}  // namespace wheelsmith::pipeline
