#include "audit/options.hpp"

#include "audit/validator.hpp"
#include "base/error.hpp"

namespace wheelsmith::audit {
namespace {

/// A selector is a check or a whole family.
bool selects(std::string_view selector, std::string_view check) {
  return selector == check || selector == split_once(check, "/").first;
}

}  // namespace

Options Options::for_cell(const recipe::Cell& cell) {
  Options options = {{cell.audit}};
  // Libraries that repair was told to leave out are meant to come from the user's machine.
  append(options.external, cell.repair.exclude);
  options.archs = {
      {.family = cell.variant.family, .machine = cell.variant.machine, .targets = cell.variant.targets}};
  return options;
}

Options Options::from_manifest(const Value& manifest, const policy::Gpus& gpus) {
  recipe::Cell cell;
  cell.audit = read(manifest["recipe"]["audit"]);
  cell.repair.exclude = manifest["recipe"]["repair"]["exclude"].texts();
  cell.variant.machine = manifest["cell"]["machine"].text();
  cell.variant.targets = gpus.parse_targets(manifest["cell"]["targets"].texts());
  if (!cell.variant.targets.empty()) cell.variant.family = cell.variant.targets.front().family;
  return for_cell(cell);
}

void Options::validate() const {
  Strings known;
  for (const Validator& validator : validators()) {
    add_unique(known, std::string(split_once(validator.id, "/").first));
    known.emplace_back(validator.id);
  }
  Strings used = mapped(waivers, &recipe::Waiver::check);
  append(used, select);
  append(used, ignore);
  for (const std::string& selector : used) {
    if (!contains(known, selector))
      fail("there is no check or family '{}'; did you mean '{}'?", selector, nearest(selector, known));
  }
}

bool Options::runs(std::string_view check) const {
  const auto has_it = [&](const std::string& selector) { return selects(selector, check); };
  return (select.empty() || std::ranges::any_of(select, has_it)) && std::ranges::none_of(ignore, has_it);
}

const recipe::Waiver* Options::waiver_for(std::string_view check, std::string_view path) const {
  return find_by(
      waivers,
      [&](const recipe::Waiver& waiver) {
        return selects(waiver.check, check) && matches(waiver.path, path);
      },
      true);
}

}  // namespace wheelsmith::audit
