#include "recipe/skip_list.hpp"

#include <map>
#include <set>

#include "base/text.hpp"
#include "base/toml.hpp"
#include "base/wording.hpp"
#include "pep/specifier.hpp"
#include "recipe/reading.hpp"

namespace wheelsmith::recipe {
namespace {

using Release = std::vector<std::uint64_t>;

/// `*` is the only wildcard, since brackets and question marks occur in ids.
bool matches_whole(std::string_view pattern, std::string_view text) {
  const auto [first, rest] = split_once(pattern, "*");
  if (!pattern.contains('*')) return pattern == text;
  if (!text.starts_with(first)) return false;
  text.remove_prefix(first.size());
  for (pattern = rest; pattern.contains('*'); pattern = split_once(pattern, "*").second) {
    const std::string_view part = split_once(pattern, "*").first;
    if (!text.contains(part)) return false;
    text.remove_prefix(text.find(part) + part.size());
  }
  return text.ends_with(pattern);
}

bool arch_fits(const std::string& text, const Variant& variant, const policy::Gpus& gpus) {
  if (const auto family = gpu::parse_family(lower(text))) return *family == variant.family;
  return std::ranges::any_of(gpus.parse_archs({text}), [&](const policy::Arch& arch) {
    if (arch.targets.empty())
      return arch.family == variant.family && (arch.machine.empty() || arch.machine == variant.machine);
    return std::ranges::any_of(arch.targets, [&](const gpu::Target& target) {
      return contains(variant.target_names(), target.name);
    });
  });
}

/// The recipe's own conditions mean the same.
Value condition(std::string_view key, const Value& value) {
  return Value::table({{std::string(key), value}});
}

Skip read_skip(const Value& table, const policy::Gpus& gpus) {
  table.allow_only(
      {"test", "reason", "versions", "arch", "python", "free_threaded", "machine", "toolkit", "against"});
  Skip skip = {.test = std::string(trim(table.at("test").text())),
               .reason = std::string(trim(table.at("reason").text())),
               .versions = table["versions"].text(),
               .archs = table["arch"].texts(),
               .place = table["test"].place()};
  for (const char* key : {"python", "free_threaded", "machine", "toolkit", "against"}) {
    if (!table[key].is_null()) skip.when.set(key, table[key]);
  }
  if (skip.test.starts_with("./")) skip.test.erase(0, 2);
  if (skip.test.ends_with('/')) skip.test.pop_back();
  if (skip.test.empty()) table["test"].refuse("this names no test");
  if (skip.reason.empty()) table["reason"].refuse("a skip needs a reason");
  for (const std::string key : {"versions", "arch", "python", "machine", "toolkit"}) {
    const Value& value = table[key];
    if (!value.is_null() && (key == "arch" ? join(skip.archs, "") : value.text()).empty())
      value.refuse(fmt("'{}' is empty; leave it out if the entry always applies", key));
  }
  if (!skip.versions.empty()) check_condition(condition("version", table["versions"]));
  check_condition(skip.when);
  for (const std::string& arch : skip.archs) blaming(table["arch"], [&] { arch_fits(arch, {}, gpus); });
  return skip;
}

pep::Specifiers range_of(const Skip& skip) {
  return pep::Specifiers::parse(pep::as_range(skip.versions)).value_or(pep::Specifiers());
}

Release release_of(const ConditionContext& here) {
  Release release = pep::Version::parse(here.version).value_or(pep::Version()).release;
  release.resize(3);
  return release;
}

constexpr std::uint64_t highest_minor = 99;

/// The lowest series that the range has, among this major version's and the last one's; else this series.
std::string first_series(const Skip& skip, const Release& release) {
  const pep::Specifiers range = range_of(skip);
  for (std::uint64_t major = std::max<std::uint64_t>(release[0], 1) - 1; major <= release[0]; ++major) {
    for (std::uint64_t minor = 0; minor <= (major == release[0] ? release[1] : highest_minor); ++minor) {
      if (range.allows_any_of(major, minor)) return dotted({major, minor});
    }
  }
  return dotted({release[0], release[1]});
}

bool held_just_before(const Skip& skip, const Release& release) {
  const pep::Specifiers range = range_of(skip);
  if (release[2] > 0 && range.allows({.release = {release[0], release[1], release[2] - 1}})) return true;
  if (release[1] > 0) return range.allows_any_of(release[0], release[1] - 1);
  return release[0] > 0 && first_series(skip, release) != dotted({release[0], 0});
}

}  // namespace

bool Skip::covers(std::string_view id) const {
  // "In any class" includes in none.
  if (test.contains("::*::") && Skip{.test = replace_all(test, "::*::", "::")}.covers(id)) return true;
  if (!id.starts_with(split_once(test, "*").first)) return false;
  const size_t parameters = std::min(id.find('[', id.find("::")), id.size());
  for (size_t end = 0; end <= parameters; ++end) {
    const bool is_boundary = end == parameters || id[end] == '/' || id.substr(end).starts_with("::");
    if (is_boundary && matches_whole(test, id.substr(0, end))) return true;
  }
  return matches_whole(test, id);
}

Strings Skip::unmet(const ConditionContext& here, const policy::Gpus& gpus) const {
  Strings unmet_keys;
  if (!versions.empty() && (here.version.empty() || !holds(condition("version", versions), here)))
    unmet_keys.emplace_back("versions");
  if (!archs.empty() && std::ranges::none_of(archs, [&](const std::string& arch) {
        return arch_fits(arch, here.variant, gpus);
      }))
    unmet_keys.emplace_back("arch");
  for (const auto& [key, value] : when.fields()) {
    if (!holds(condition(key, value), here)) unmet_keys.push_back(key);
  }
  return unmet_keys;
}

Skip Skip::widened(const ConditionContext& here, const policy::Gpus& gpus) const {
  Skip wider = *this;
  for (const std::string& key : unmet(here, gpus)) {
    if (key == "versions") wider.versions = ">=" + first_series(*this, release_of(here));
    if (wider.versions == ">=0.0") wider.versions.clear();
    if (key == "arch")
      append(wider.archs, here.variant.targets.empty()
                              ? Strings{std::string(gpu::name_of(here.variant.family))}
                              : here.variant.target_names());
    wider.when.erase(key);
  }
  return wider;
}

std::string Skip::text() const {
  Value::Table fields = {{"test", test}, {"reason", reason}};
  if (!versions.empty()) fields.emplace_back("versions", versions);
  if (!archs.empty()) fields.emplace_back("arch", archs);
  append(fields, when.fields());
  std::string table = "[[skip]]\n";
  for (const auto& [key, value] : fields) table += fmt("{} = {}\n", key, toml_value(value));
  return table;
}

Skips parse_skip_list(std::string_view text, const std::string& file, const policy::Gpus& gpus) {
  const Value document = parse_toml(text, file);
  document.require_schema(1);
  document.allow_only({"schema", "skip"});
  if (document["skip"].kind() == Value::Kind::Table)
    document["skip"].refuse("this is a list of tables; write [[skip]]");
  return mapped(document["skip"].items(), [&](const Value& table) { return read_skip(table, gpus); });
}

SkipsByCondition::SkipsByCondition(Skips skips) : skips_(std::move(skips)) {
  std::map<std::string, size_t> known;
  for (Skip conditions : skips_) {
    conditions.test = conditions.reason = "";
    const auto [entry, is_new] = known.emplace(conditions.text(), conditions_.size());
    if (is_new) conditions_.push_back(conditions);
    condition_of_.push_back(entry->second);
  }
}

const Strings& SkipsByCondition::lapsing(const ConditionContext& here, const policy::Gpus& gpus) {
  constexpr char applies = 'a';
  constexpr char lapses = 'l';
  std::string states;
  for (const Skip& conditions : conditions_) {
    const Strings unmet = conditions.unmet(here, gpus);
    const bool has_lapsed = !here.version.empty() && unmet == Strings{"versions"} &&
                            held_just_before(conditions, release_of(here));
    states += unmet.empty() ? applies : '-';
    if (has_lapsed) states.back() = lapses;
  }
  const auto [entry, is_new] = warnings_.try_emplace(states + here.version);
  if (!is_new || !states.contains(lapses)) return entry->second;
  std::set<std::string> still_skipped;
  for (size_t i = 0; i < skips_.size(); ++i) {
    if (states[condition_of_[i]] == applies) still_skipped.insert(skips_[i].test);
  }
  std::map<std::string, Strings> by_file;
  std::set<Strings> seen;
  for (size_t i = 0; i < skips_.size(); ++i) {
    const Skip& skip = skips_[i];
    if (states[condition_of_[i]] == lapses && !still_skipped.contains(skip.test) &&
        seen.insert({skip.place.file, skip.test}).second)
      by_file[skip.place.file].push_back(skip.test);
  }
  return entry->second = mapped(by_file, [&](const auto& file) {
           return fmt("{}: the skips of {} end just short of {}, so that they will run again: {}", file.first,
                      count_of(file.second.size(), "test"), here.version, abridged(file.second, 3));
         });
}

}  // namespace wheelsmith::recipe
