#include "store/source_state.hpp"

#include "base/format.hpp"

namespace wheelsmith::store {
namespace {

std::string part_missing_from(const SourceState& other, const SourceState& one) {
  for (const SourceState::Part& part : one.parts) {
    const auto is_same = [&](const SourceState::Part& theirs) {
      return theirs.name == part.name &&
             (theirs.hash == part.hash || (!part.old_hash.empty() && theirs.old_hash == part.old_hash));
    };
    if (std::ranges::any_of(other.parts, is_same)) continue;
    const bool has_another = find_by(other.parts, &SourceState::Part::name, part.name) != nullptr;
    const bool is_by_design = one.rules.empty() || other.rules.empty()
                                  ? !has_another && one.cell != other.cell
                                  : one.rules == other.rules && (!has_another || part.is_pinned);
    if (!is_by_design) return part.name;
  }
  return "";
}

}  // namespace

SourceState SourceState::read(const Value& made_from, const std::string& cell) {
  SourceState state = {.rules = made_from["source_rules"].text(), .cell = cell};
  for (const Value& source : made_from["sources"].items()) {
    const std::string hash = source["content"].text(
        source["folder_fingerprint"].text(source["commit"].text(source["sha256"].text())));
    state.parts.push_back({.name = state.parts.empty() ? "the sources"
                                                       : fmt("the extra source ./{}/{}",
                                                             source["into"].text(), source["file"].text()),
                           .hash = hash,
                           .is_pinned = source["unpack"].flag(),
                           .old_hash = source["folder_fingerprint"].text()});
  }
  for (const Value& patch : made_from["patches"].items())
    state.parts.push_back(
        {.name = "the patch " + patch["file"].text(), .hash = patch["sha256"].text(), .is_pinned = true});
  for (const auto& [path, hash] : made_from["recipe_files"].fields())
    state.parts.push_back({.name = "the recipe's " + path, .hash = hash.text()});
  return state;
}

std::string SourceState::difference_from(const SourceState& other) const {
  if (parts.empty() || other.parts.empty()) return "";
  const std::string missing = part_missing_from(other, *this);
  return missing.empty() ? part_missing_from(*this, other) : missing;
}

}  // namespace wheelsmith::store
