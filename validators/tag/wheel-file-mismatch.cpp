#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// Some backends write a compressed set, such as "py2.py3-none-any", on one line.
std::set<std::string> expanded(const Strings& lines) {
  std::set<std::string> tags;
  for (const std::string& line : lines) {
    const Strings parts = split(lower(line), '-');
    if (parts.size() != 3) {
      tags.insert(line);
      continue;
    }
    const pep::WheelName set = {.interpreters = split(parts[0], '.'),
                                .abis = split(parts[1], '.'),
                                .platforms = split(parts[2], '.')};
    for (const std::string& tag : set.tags()) tags.insert(tag);
  }
  return tags;
}

/// Whether every system that takes the `named` platform takes the `written` one too.
bool covers(const std::string& written, const std::string& named, const policy::Platforms& platforms) {
  if (written == named || written == "any") return true;
  const auto wide = platforms.parse_tag(written);
  const auto narrow = platforms.parse_tag(named);
  if (wide && narrow) {
    return wide->machine == narrow->machine &&
           (wide->libc == policy::LinuxTag::Libc::Any ||
            (wide->libc == narrow->libc && wide->version <= narrow->version));
  }
  const auto version = [](const std::string& tag) {
    return dotted_numbers(replace_all(split_once(tag, "_").second, "_", "."));
  };
  const auto cpu = [](const std::string& tag) { return tag.substr(tag.rfind('_') + 1); };
  return written.starts_with("macosx_") && named.starts_with("macosx_") &&
         version(written) <= version(named) && (cpu(written) == cpu(named) || cpu(written) == "universal2");
}

/// Then no installer that took the file finds fault with WHEEL.
bool is_wider(const std::set<std::string>& written, const Subject& wheel) {
  const pep::WheelName& name = *wheel.facts.name;
  std::vector<pep::Python> pythons = name.pythons();
  // Free threading came with 3.13.
  std::erase_if(pythons, [](pep::Python python) { return python.free_threaded && python.minor < 13; });
  return std::ranges::all_of(name.platforms, [&](const std::string& platform) {
    std::set<pep::Python> served;
    bool has_same_python = false;
    for (const std::string& tag : written) {
      const Strings parts = split(tag, '-');
      if (parts.size() != 3 || !covers(parts[2], platform, wheel.policy.platforms)) continue;
      const auto its = pep::WheelName{.interpreters = {parts[0]}, .abis = {parts[1]}}.pythons();
      served.insert(its.begin(), its.end());
      has_same_python =
          has_same_python || (contains(name.interpreters, parts[0]) && contains(name.abis, parts[1]));
    }
    return pythons.empty() ? has_same_python : std::ranges::includes(served, pythons);
  });
}

void check(const Subject& wheel, Observations& found) {
  const pep::Headers& file = *wheel.facts.wheel_file;
  if (file.entries().empty()) return;  // metadata/invalid-wheel-file reports it.
  found.in(wheel.facts.dist_info_path("WHEEL"));
  const Strings written = file.all("Tag");
  const Strings named = wheel.facts.name->tags();
  if (written.empty() && file.body().contains("Tag:")) {
    found.add("the Tag lines come after the end of the fields, so no parser sees them")
        .with_hint("remove the blank or stray line above them");
  } else if (expanded(written) != expanded(named)) {
    found
        .add("it has {}, but the file name has {}", written.empty() ? "no Tag" : abridged(written),
             abridged(named))
        .warning_if(is_wider(expanded(written), wheel));
  }
  if (const auto build = file.first("Build"); build && *build != wheel.facts.name->build) {
    found.add("its Build is '{}', but the file name has '{}'", *build, wheel.facts.name->build);
  }
}

const Registered registered({
    .id = "tag/wheel-file-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::WheelFile},
    .finds = "WHEEL has other tags or another build number than the file name. It is a warning if its tags "
             "admit every system that the name does.",
    .why = "`pip check` and uv can call the installed wheel unsupported.",
    .fix = "retag with `wheelsmith repair` or `wheel tags` instead of renaming the file",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
