#include "recipe/against.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pep/requirement.hpp"

namespace wheelsmith::recipe {
namespace {

void add_value(std::vector<Axis>& axes, const std::string& package, const std::string& version,
               const Value& where) {
  if (!pep::is_valid_name(package)) where.refuse(fmt("'{}' is not the name of a package", package));
  if (version.empty() || dotted(dotted_numbers(version)) != version)
    where.refuse(fmt("'{}' is not a release of {} such as \"2.12\"; list each one, without operators",
                     version, package));
  Axis* axis = find_by(axes, &Axis::package, pep::canonical_name(package));
  if (!axis) axis = &axes.emplace_back(Axis{.package = pep::canonical_name(package)});
  add_unique(axis->versions, version);
  std::ranges::sort(axis->versions, {}, dotted_numbers);
}

bool allows_some_of(const pep::Specifiers& specifiers, const std::string& series) {
  const std::vector<std::uint64_t> numbers = dotted_numbers(series);
  if (numbers.size() == 2) return specifiers.allows_any_of(numbers[0], numbers[1]);
  if (numbers.size() == 1)
    return std::ranges::any_of(std::views::iota(0U, 100U),
                               [&](unsigned minor) { return specifiers.allows_any_of(numbers[0], minor); });
  const auto version = pep::Version::parse(series);
  return !version || specifiers.allows(*version);
}

}  // namespace

std::string Against::label() const { return replace_all(package, "-", "") + version; }

std::string Against::build_pin() const { return fmt("{}=={}.*", package, built_against()); }

std::string Against::wheel_requirement() const {
  return is_stable() ? fmt("{}>={}", package, floor) : build_pin();
}

std::string Against::test_pin() const {
  return is_of_series(locked, version) ? fmt("{}=={}", package, locked) : fmt("{}=={}.*", package, version);
}

std::string Against::excluded_by(const Strings& requirements) const {
  for (const std::string& text : requirements) {
    for (const pep::Requirement& requirement : pep::valid_requirements({text})) {
      if (requirement.name == package && requirement.marker.empty() &&
          !allows_some_of(requirement.versions, version))
        return text;
    }
  }
  return "";
}

std::vector<AgainstList> combinations(const std::vector<Axis>& axes) {
  std::vector<AgainstList> all = {{}};
  for (const Axis& axis : axes) {
    std::vector<AgainstList> longer;
    for (const AgainstList& start : all) {
      for (const std::string& version : axis.versions)
        longer.emplace_back(start).push_back({.package = axis.package, .version = version});
    }
    all = std::move(longer);
  }
  return all;
}

std::vector<Axis> read_axes(const Value& table) {
  std::vector<Axis> axes;
  for (const auto& [package, values] : table.fields()) {
    if (values.texts().empty()) values.refuse(fmt("list at least one release of {}", package));
    if (values.kind() == Value::Kind::Text && values.text().starts_with("newest")) {
      const std::uint64_t count = parse_number(trim(split_once(values.text(), " ").second)).value_or(0);
      if (count == 0 || !pep::is_valid_name(package)) values.refuse("write it as torch = \"newest 3\"");
      axes.push_back({.package = pep::canonical_name(package), .newest = count});
      continue;
    }
    for (const std::string& version : values.texts()) add_value(axes, package, version, values);
  }
  return axes;
}

std::vector<Axis> parse_axes(const Strings& arguments) {
  std::vector<Axis> axes;
  for (const std::string& argument : arguments) {
    const Value where = Value().placed({.file = "--against " + argument});
    std::string package;
    for (const std::string& item : split(argument, ',')) {
      if (item.contains('=')) package = trim(split_once(item, "=").first);
      if (package.empty()) where.refuse("write it as PACKAGE=VERSION, such as torch=2.12");
      add_value(axes, package, std::string(trim(item.substr(item.rfind('=') + 1))), where);
    }
  }
  return axes;
}

Value against_json(const AgainstList& against) {
  return Value::table(
      mapped(against, [](const Against& each) { return Field{.key = each.package, .value = each.version}; }));
}

AgainstList against_from_json(const Value& json) {
  return mapped(json.fields(), [](const Field& field) {
    return Against{.package = field.key, .version = field.value.text()};
  });
}

std::string id_part(const AgainstList& against, bool pinned_only) {
  std::string part;
  for (const Against& each : against) {
    if (!pinned_only || !each.is_stable()) part += "-" + each.label();
  }
  return part;
}

std::string against_text(const Value& json) {
  return join(mapped(json.fields(), [](const Field& field) { return field.key + " " + field.value.text(); }),
              " and ");
}

}  // namespace wheelsmith::recipe
