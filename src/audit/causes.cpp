#include "audit/causes.hpp"

#include <map>
#include <set>

namespace wheelsmith::audit {
namespace {

/// Lists as many items as fit in about two lines of a terminal.
std::string shortened_list(const Strings& items) {
  constexpr size_t room = 160;
  size_t count = 0;
  for (size_t length = 0; count < items.size(); ++count) {
    length += items[count].size() + 2;
    if (length > room && count > 0) break;
  }
  return abridged(items, count);
}

/// The observations are the worst first, and the first to name an item gives it its detail.
Finding merged(const Validator& validator, const std::vector<const Observation*>& alike) {
  constexpr size_t most_hints = 3;
  const Observation& first = *alike.front();
  Finding finding = {.check = std::string(validator.id),
                     .severity = first.severity.value_or(validator.severity),
                     .path = first.path};
  std::map<std::string_view, size_t> positions;
  std::set<std::string_view> listed;
  std::set<std::pair<size_t, std::string_view>> listed_for_file;
  Strings shown;
  Strings hints;
  for (const Observation* seen : alike) {
    const auto [position, is_new] = positions.emplace(seen->path, finding.files.size());
    if (is_new) finding.files.push_back({.path = seen->path});
    for (const std::string& item : seen->items) {
      if (listed_for_file.emplace(position->second, item).second)
        finding.files[position->second].about.push_back(item);
      if (!listed.insert(item).second) continue;
      finding.about.push_back(item);
      shown.push_back(seen->detail.empty() ? item : fmt("{} ({})", item, seen->detail));
    }
    if (hints.size() < most_hints)
      add_unique(hints, seen->hint.empty() ? std::string(validator.fix) : seen->hint);
    finding.stops_a_release = finding.stops_a_release || seen->stops_a_release;
  }
  finding.message = first.message + shortened_list(shown) + first.ending;
  finding.hint = join(hints, "; ");
  return finding;
}

}  // namespace

std::vector<Finding> group_by_cause(const Validator& validator, std::vector<Observation> observations) {
  const auto severity_of = [&](const Observation& seen) {
    return seen.severity.value_or(validator.severity);
  };
  std::ranges::stable_sort(observations, std::greater(), severity_of);
  std::map<std::tuple<std::string_view, std::string_view, bool, std::string>, size_t> positions;
  std::vector<std::vector<const Observation*>> causes;
  for (const Observation& seen : observations) {
    // Without items, only what is alike in every respect has one cause.
    const std::string rest =
        seen.items.empty() ? fmt("{} {} {}", name_of(severity_of(seen)), seen.stops_a_release, seen.hint)
                           : "";
    const auto [position, is_new] =
        positions.try_emplace({seen.message, seen.ending, seen.path.empty(), rest}, causes.size());
    if (is_new) causes.emplace_back();
    causes[position->second].push_back(&seen);
  }
  return mapped(causes, [&](const auto& alike) { return merged(validator, alike); });
}

}  // namespace wheelsmith::audit
