#include "pep/version.hpp"

#include <tuple>

#include "base/calendar.hpp"
#include "base/format.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::pep {
namespace {

bool accept_separator(Scanner& in) { return in.accept(".") || in.accept("-") || in.accept("_"); }

/// A number after `prefix`. The scanner moves only if there is one.
std::optional<std::uint64_t> number_after(Scanner& in, std::string_view prefix) {
  Scanner ahead = in;
  if (!ahead.accept(prefix)) return std::nullopt;
  const auto number = parse_number(ahead.take_while(is_digit));
  if (number) in = ahead;
  return number;
}

/// The number of a part such as ".post1", "-rc" or "dev_2", under any of its spellings.
std::optional<std::uint64_t> labelled(Scanner& in, std::initializer_list<std::string_view> labels) {
  Scanner ahead = in;
  accept_separator(ahead);
  if (std::ranges::none_of(labels, [&](std::string_view label) { return ahead.accept(label); }))
    return std::nullopt;
  accept_separator(ahead);
  in = ahead;
  return number_after(in, "").value_or(0);
}

bool read_local(Scanner& in, Strings& local) {
  do {
    const std::string_view part = in.take_while(is_alphanumeric);
    if (part.empty()) return false;
    const auto number = parse_number(part);
    local.push_back(number ? std::to_string(*number) : std::string(part));
  } while (accept_separator(in));
  return true;
}

auto sort_key(const Version& version) {
  std::vector<std::uint64_t> release = version.release;
  while (!release.empty() && release.back() == 0) release.pop_back();
  // 1.0.dev1 comes before 1.0a1, which comes before 1.0.
  const bool bare_dev = version.dev && !version.post;
  int phase = bare_dev ? -1 : 3;
  if (version.pre) phase = static_cast<int>(version.pre->first);
  const auto local =
      mapped(version.local, [](const std::string& part) { return std::pair(parse_number(part), part); });
  return std::tuple(version.epoch, release, phase, version.pre, version.post, !version.dev, version.dev,
                    local);
}

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
  const std::string lowered = lower(trim(text));
  Scanner in(lowered);
  in.accept("v");
  Version version;
  auto number = number_after(in, "");
  if (number && in.accept("!")) {
    version.epoch = *number;
    number = number_after(in, "");
  }
  for (; number; number = number_after(in, ".")) version.release.push_back(*number);
  if (version.release.empty()) return std::nullopt;

  if (const auto alpha = labelled(in, {"alpha", "a"})) {
    version.pre = {Phase::Alpha, *alpha};
  } else if (const auto beta = labelled(in, {"beta", "b"})) {
    version.pre = {Phase::Beta, *beta};
  } else if (const auto candidate = labelled(in, {"preview", "pre", "rc", "c"})) {
    version.pre = {Phase::Candidate, *candidate};
  }
  version.post = number_after(in, "-");
  if (!version.post) version.post = labelled(in, {"post", "rev", "r"});
  version.dev = labelled(in, {"dev"});
  if (in.accept("+") && !read_local(in, version.local)) return std::nullopt;
  return in.done() ? std::optional(version) : std::nullopt;
}

std::optional<Version> Version::in_tag(std::string_view tag) {
  for (size_t start = 0; start < tag.size(); ++start) {
    if (start > 0 && !std::string_view("-_/@").contains(tag[start - 1])) continue;
    if (auto version = parse(tag.substr(start))) return version;
  }
  return std::nullopt;
}

std::string Version::text() const {
  std::string result = epoch == 0 ? "" : fmt("{}!", epoch);
  result += dotted(release);
  if (pre) result += fmt("{}{}", std::array{"a", "b", "rc"}.at(static_cast<size_t>(pre->first)), pre->second);
  if (post) result += fmt(".post{}", *post);
  if (dev) result += fmt(".dev{}", *dev);
  if (!local.empty()) result += "+" + join(local, ".");
  return result;
}

std::string Version::nightly_date() const {
  return date_in(fmt("{} {} {}", dev.value_or(0), pre ? pre->second : 0, join(local, " ")));
}

Version Version::without_local() const {
  Version copy = *this;
  copy.local.clear();
  return copy;
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  return sort_key(*this) <=> sort_key(other);
}

}  // namespace wheelsmith::pep
