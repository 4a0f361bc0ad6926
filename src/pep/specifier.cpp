#include "pep/specifier.hpp"

#include <span>

#include <utility>

#include "base/limits.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::pep {
namespace {

bool starts_like(Version candidate, const Version& prefix, size_t parts) {
  candidate.release.resize(parts);
  return candidate.epoch == prefix.epoch &&
         std::ranges::equal(candidate.release, std::span(prefix.release).first(parts));
}

/// "<V" does not let in V's own pre-releases, unless V is one.
bool is_clearly_below(const Version& candidate, Version limit) {
  if (!limit.is_prerelease()) limit.dev = 0;
  return candidate < limit;
}

/// ">V" lets in neither V's own local versions nor its post-releases, unless V is one.
bool is_clearly_above(const Version& candidate, const Version& limit) {
  Version origin = candidate.without_local();
  if (origin.post && !limit.post) {
    origin.post.reset();
    origin.dev.reset();
  }
  return candidate > limit && origin != limit;
}

}  // namespace

std::optional<Specifiers::Clause> Specifiers::parse_clause(std::string_view text) {
  Scanner in(trim(text));
  Clause clause;
  const auto is_operator = [](char c) { return std::string_view("<>=!~").contains(c); };
  clause.operation = in.accept("===") ? "===" : in.take_while(is_operator);
  clause.operand = trim(in.rest());
  if (clause.operation == "===") {
    const auto ends_it = [](char c) { return is_space(c) || c == ';' || c == ')'; };
    return std::ranges::any_of(clause.operand, ends_it) ? std::nullopt : std::optional(clause);
  }
  clause.wildcard = clause.operand.ends_with(".*");
  const auto version =
      Version::parse(clause.operand.substr(0, clause.operand.size() - (clause.wildcard ? 2 : 0)));
  if (!version) return std::nullopt;
  clause.version = *version;

  bool valid = false;
  if (clause.operation == "==" || clause.operation == "!=") {
    valid = !clause.wildcard || *version == version->base();
  } else if (contains(Strings{"<", "<=", ">", ">=", "~="}, clause.operation)) {
    valid = !clause.wildcard && version->local.empty() &&
            (clause.operation != "~=" || version->release.size() > 1);
  }
  return valid ? std::optional(clause) : std::nullopt;
}

std::optional<Specifiers> Specifiers::parse(std::string_view text) {
  if (std::cmp_greater_equal(std::ranges::count(text, ','), limits::specifier_clauses)) return std::nullopt;
  Specifiers specifiers;
  for (const std::string& part : split(text, ',')) {
    if (trim(part).empty()) continue;
    const auto clause = parse_clause(part);
    if (!clause) return std::nullopt;
    specifiers.clauses_.push_back(*clause);
  }
  return specifiers;
}

bool Specifiers::Clause::allows(const Version& candidate) const {
  const Version plain = candidate.without_local();
  if (operation == "===") return lower(operand) == candidate.text();
  if (operation == "<=") return plain <= version;
  if (operation == ">=") return plain >= version;
  if (operation == "<") return is_clearly_below(candidate, version);
  if (operation == ">") return is_clearly_above(candidate, version);
  if (operation == "~=")
    return plain >= version && starts_like(candidate, version, version.release.size() - 1);
  const bool equal = wildcard ? starts_like(candidate, version, version.release.size())
                              : (version.local.empty() ? plain : candidate) == version;
  return equal == (operation == "==");
}

bool Specifiers::allows(const Version& version) const {
  return std::ranges::all_of(clauses_, [&](const Clause& clause) { return clause.allows(version); });
}

bool Specifiers::allows_any_of(std::uint64_t major, std::uint64_t minor) const {
  constexpr std::uint64_t most_patch_releases = 40;
  for (std::uint64_t patch = 0; patch <= most_patch_releases; ++patch) {
    if (allows({.release = {major, minor, patch}})) return true;
  }
  return false;
}

std::string Specifiers::text() const {
  Strings parts = mapped(clauses_, [](const Clause& clause) {  // Trailing zeros mean nothing, except where
                                                               // the length of the version counts.
    if (clause.wildcard || clause.operation == "~=" || clause.operation == "===")
      return clause.operation + clause.operand;
    Version shortest = clause.version;
    while (shortest.release.size() > 1 && shortest.release.back() == 0) shortest.release.pop_back();
    return clause.operation + shortest.text();
  });
  std::ranges::sort(parts);
  return join(parts, ",");
}

std::string as_range(std::string_view version) {
  if (version == "*") return "";
  if (version.empty() || !is_digit(version[0])) return std::string(version);
  return "==" + std::string(version) +
         (version.find_first_not_of("0123456789.") == std::string_view::npos ? ".*" : "");
}

}  // namespace wheelsmith::pep
