#include "store/provenance.hpp"

#include "base/format.hpp"
#include "base/wording.hpp"

namespace wheelsmith::store {
namespace {

using Source = Provenance::Source;

bool have_same_content(const Source& one, const Source& other) {
  if (one.folder_fingerprint.empty() || other.folder_fingerprint.empty())
    return one.commit == other.commit && one.edits == other.edits && one.sha256 == other.sha256;
  return one.folder_fingerprint == other.folder_fingerprint ||
         (!one.content.empty() && one.content == other.content);
}

/// Returns " (a.log, src/b.c)", or nothing if the files are not on record.
std::string what_differs(const Source& one, const Source& other) {
  if (one.commit != other.commit && !one.commit.empty() && !other.commit.empty())
    return fmt(" (the commits {:.12} and {:.12})", one.commit, other.commit);
  if (one.commit != other.commit ||
      (one.commit.empty() && (one.uncommitted.empty() || other.uncommitted.empty())))
    return "";
  std::vector<std::pair<std::string, std::string>> different;
  std::ranges::set_symmetric_difference(one.uncommitted, other.uncommitted, std::back_inserter(different));
  Strings files;
  for (const auto& [path, hash] : different) add_unique(files, path);
  return files.empty() ? "" : fmt(" ({})", abridged(files, 10));
}

/// Returns a part of `one` that `other` lacks or has otherwise. The recipe's conditions may give a part to
/// some cells only, or pin it to another checksum.
std::string part_missing_from(const Provenance& other, const Provenance& one) {
  const bool has_same_rules = !one.source_rules.empty() && one.source_rules == other.source_rules;
  const bool may_lack_parts = has_same_rules || one.source_rules.empty() || other.source_rules.empty();
  for (const Source& source : one.sources) {
    const bool is_main = &source == &one.sources.front();
    const auto is_in_its_place = [&](const Source& theirs) {
      if (&theirs == &other.sources.front()) return is_main;
      return !is_main && theirs.into == source.into && theirs.file == source.file;
    };
    const auto is_same = [&](const Source& theirs) {
      return is_in_its_place(theirs) && have_same_content(source, theirs);
    };
    const Source* theirs = find_by(other.sources, is_in_its_place, true);
    if (std::ranges::any_of(other.sources, is_same) ||
        (theirs ? has_same_rules && source.unpack : may_lack_parts))
      continue;
    return (is_main ? "the sources" : fmt("the extra source ./{}/{}", source.into, source.file)) +
           (theirs ? what_differs(source, *theirs) : "");
  }
  for (const Provenance::Patch& patch : one.patches) {
    const bool has_another = find_by(other.patches, &Provenance::Patch::file, patch.file) != nullptr;
    if (!contains(other.patches, patch) && !(has_another ? has_same_rules : may_lack_parts))
      return "the patch " + patch.file;
  }
  return "";
}

}  // namespace

std::string Provenance::difference_from(const Provenance& other) const {
  if (sources.empty() || other.sources.empty()) return "";
  if (std::string part = part_missing_from(other, *this); !part.empty()) return part;
  if (std::string part = part_missing_from(*this, other); !part.empty()) return part;
  for (const auto& [path, hash] : recipe_files) {
    if (other.recipe_files.contains(path) && other.recipe_files.at(path) != hash)
      return "the recipe's " + path;
  }
  return "";
}

bool Provenance::has_same_sources(const Provenance& other) const {
  const auto state = [](const Provenance& it) {
    return std::tie(it.sources, it.patches, it.recipe_files, it.source_rules);
  };
  return state(*this) == state(other);
}

std::string Provenance::version_of(std::string_view tool) const {
  const Tool* found = find_by(tools, &Tool::name, tool);
  return found ? found->version : "";
}

}  // namespace wheelsmith::store
