#include "publish/selection.hpp"

#include <map>
#include <set>
#include <utility>

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/wording.hpp"

namespace wheelsmith::publish {

std::vector<Listed> files_of_versions(const std::vector<Listed>& files, const Strings& versions,
                                      std::string_view index) {
  const auto wanted = mapped(versions, [](const std::string& text) {
    const auto version = pep::Version::parse(text);
    if (!version) fail("'{}' is not a version", text);
    return *version;
  });
  std::vector<Listed> found;
  Strings others;
  Strings dates;
  for (const Listed& file : files) {
    const pep::Version its = pep::WheelName::parse_distribution(file.file_name).version;
    if (contains(wanted, its) || contains(wanted, its.without_local())) found.push_back(file);
    if (contains(wanted, its.without_local()) && !its.nightly_date().empty())
      add_unique(dates, its.nightly_date());
    add_unique(others, its.without_local().text());
  }
  if (found.empty())
    fail("{} has no version {} of that project{}", index, versions.front(),
         others.empty() ? "; a variant with a project name of its own goes by that name"
                        : "; it has " + abridged({others.rbegin(), others.rend()}));
  if (dates.size() > 1)
    fail("{} has {} from several nights ({}); give its local part too", index, versions.front(),
         abridged(dates));
  return found;
}

bool has_any_of(const std::vector<Listed>& files, const Strings& versions) {
  const auto wanted = mapped(versions, [](const std::string& text) { return pep::Version::parse(text); });
  return std::ranges::any_of(files, [&](const Listed& file) {
    const auto name = pep::WheelName::try_parse_distribution(file.file_name);
    return name && !file.is_yanked &&
           (contains(wanted, name->version) || contains(wanted, name->version.without_local()));
  });
}

std::vector<Listed> old_nightlies(const std::vector<Listed>& files, Retention retention, std::int64_t now) {
  constexpr std::int64_t day = 86'400;
  const auto date_of = [](const Listed& file) {
    // A release may have the date of its toolkit in its local part.
    const pep::Version version = pep::WheelName::parse_distribution(file.file_name).version;
    return version.dev || (version.pre && version.pre->first == pep::Version::Phase::Alpha)
               ? version.nightly_date()
               : "";
  };
  std::map<std::string, std::set<std::string, std::greater<>>> dates;
  for (const Listed& file : files) {
    if (!file.is_yanked) dates[file.channel].insert(date_of(file));
  }
  const std::string earliest = compact_date(now - (static_cast<std::int64_t>(retention.days) * day));
  std::vector<Listed> old;
  for (const Listed& file : files) {
    const std::string date = date_of(file);
    const auto later_ones = std::distance(dates[file.channel].begin(), dates[file.channel].lower_bound(date));
    const bool is_kept = std::cmp_less(later_ones, std::max<std::uint64_t>(retention.newest, 1)) ||
                         (retention.days > 0 && date >= earliest);
    if (!date.empty() && !is_kept) old.push_back(file);
  }
  return old;
}

}  // namespace wheelsmith::publish
