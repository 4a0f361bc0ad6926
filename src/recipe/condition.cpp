#include "recipe/condition.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/name.hpp"
#include "pep/specifier.hpp"
#include "recipe/reading.hpp"

namespace wheelsmith::recipe {
namespace {

bool in_range(const std::string& range, const std::string& version_text, const Value& where) {
  const auto specifiers = pep::Specifiers::parse(pep::as_range(range));
  if (!specifiers) where.refuse(fmt("'{}' is not a version or a range such as '>=2.9,<3'", range));
  const auto version = pep::Version::parse(version_text);
  // A nightly counts as the release that it leads to.
  return version && specifiers->allows(version->base());
}

bool python_fits(const std::string& wanted, const std::optional<pep::Python>& python, const Value& where) {
  if (wanted.find_first_of("<>=") != std::string::npos)
    return in_range(wanted, python ? python->version() : "", where);
  const auto pythons = blaming(where, [&] { return pep::parse_pythons({wanted}); });
  return python && contains(pythons, *python);
}

bool is_choice(const std::string& wanted, std::string_view actual, const Strings& choices,
               const Value& where) {
  if (!contains(choices, wanted))
    where.refuse(fmt("unknown value '{}'; {}", wanted, suggest(wanted, choices)));
  return wanted == actual;
}

bool fits(const std::string& key, const std::string& wanted, const ConditionContext& cell,
          const Value& where) {
  const Variant& variant = cell.variant;
  if (key == "machine") return is_choice(wanted, variant.machine, machines(), where);
  if (key == "family") return is_choice(wanted, gpu::name_of(variant.family), {"cuda", "rocm", "cpu"}, where);
  if (key == "variant") return matches(wanted, variant.name);
  if (key == "toolkit") return in_range(wanted, variant.toolkit, where);
  if (key == "python") return python_fits(wanted, cell.python, where);
  if (key == "version") {
    if (cell.version.empty())
      where.refuse("the project's version is not known before the build; set project.version");
    return in_range(wanted, cell.version, where);
  }
  const auto target = gpu::Target::parse(wanted);
  if (!target) where.refuse(fmt("'{}' is not a GPU target such as gfx950 or sm_90", wanted));
  return contains(variant.target_names(), target->name);
}

/// A cell for 1.2 may get any release of that series, so it is on both sides of a bound such as 1.2.5.
void refuse_bounds_within(const Against& value, const std::string& range, const Value& where) {
  const std::vector<std::uint64_t> series = dotted_numbers(value.version);
  for (const std::string& clause : split(range, ',')) {
    std::vector<std::uint64_t> bound =
        dotted_numbers(clause.substr(std::min(clause.find_first_not_of("<>=!~ "), clause.size())));
    const bool starts_at_bound = matches_any({">=*", "~=*", "<[!=]*"}, trim(clause));
    while (starts_at_bound && bound.size() > series.size() && bound.back() == 0) bound.pop_back();
    if (bound.size() > series.size() && std::equal(series.begin(), series.end(), bound.begin()))
      where.refuse(
          fmt("'{0}' divides the cells for {1} {2}, which take any release of that series; list exact "
              "releases in [matrix.against], or use a bound such as '>={2}'",
              range, value.package, value.version));
  }
}

/// A package that is no axis of the cell meets no condition.
bool against_fits(const Value& table, const AgainstList& against) {
  bool all = true;
  for (const auto& [package, ranges] : table.fields()) {
    const Against* value = find_by(against, &Against::package, pep::canonical_name(package));
    bool any = false;
    for (const std::string& range : ranges.texts()) {
      any = in_range(range, value ? value->version : "", ranges) || any;
      if (value) refuse_bounds_within(*value, range, ranges);
    }
    all = all && any;
  }
  return all;
}

}  // namespace

Strings condition_keys() {
  return {"machine", "family",        "toolkit", "target", "variant",
          "python",  "free_threaded", "version", "against"};
}

void check_condition(const Value& when) {
  for (const auto& [key, value] : when.fields()) {
    if (!contains(condition_keys(), key) && did_you_mean(key, condition_keys()).empty())
      value.refuse(fmt("unknown key '{0}'; {1}. For a package in [matrix.against], write against.{0}", key,
                       suggest(key, condition_keys())));
  }
  when.allow_only(condition_keys());
  holds(when, {.version = "0"});
}

bool holds(const Value& when, const ConditionContext& cell) {
  // Nothing is cut short, so that every value is checked whatever the cell.
  bool all = true;
  for (const auto& [key, value] : when.fields()) {
    bool any = false;
    if (key == "free_threaded") {
      any = value.flag() == (cell.python && cell.python->free_threaded) && cell.python;
    } else if (key == "against") {
      any = against_fits(value, cell.against);
    } else {
      for (const std::string& wanted : value.texts()) any = fits(key, wanted, cell, value) || any;
    }
    all = all && any;
  }
  return all;
}

}  // namespace wheelsmith::recipe
