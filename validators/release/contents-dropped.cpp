#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// Those that are gone, unless something new has the same last part.
Strings dropped(const std::set<std::string>& before, const std::set<std::string>& now, char separator) {
  const auto last_part = [&](const std::string& name) { return name.substr(name.rfind(separator) + 1); };
  std::set<std::string> moved;
  for (const std::string& name : now) {
    if (!before.contains(name)) moved.insert(last_part(name));
  }
  Strings gone;
  for (const std::string& name : before) {
    // archive/module-missing finds Python files that are gone and still imported.
    const bool is_source = matches_any({"*[*].py", "*[*].pyc", "*[*].pyi"}, name);
    if (!now.contains(name) && !moved.contains(last_part(name)) && !is_source) gone.push_back(name);
  }
  return gone;
}

void check(const Release& release, Observations& found) {
  for (const WheelSummary* wheel : release.wheels) {
    const WheelSummary* old = release.predecessor_of(*wheel);
    if (!old) continue;
    Strings gone = dropped(old->extension_modules, wheel->extension_modules, '.');
    append(gone, dropped(old->file_kinds, wheel->file_kinds, '/'));
    if (!gone.empty()) found.add("it lacks {}, which {} had", abridged(gone), old->file).about(wheel);
  }
}

const Registered registered({
    .id = "release/contents-dropped",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .only_with = Option::Baseline,
    .finds = "With --baseline: an extension module of the previous release, or all its files of one kind in "
             "a folder, that are gone and have not moved.",
    .why = "Code that still uses them fails when it gets there. Usually the list of package data or of "
           "extensions lost an entry.",
    .fix = "include them again, or waive this if they were meant to go",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
