#include "repair/retagging.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith::repair {
namespace {

constexpr std::uint64_t largest_text = mebibyte;

/// Only the version changes, so that extras and markers stay as they were written.
std::string with_pin(const std::string& text, const std::string& version) {
  const size_t marker = std::min(text.find(';'), text.size());
  const size_t versions = std::min(text.find_first_of("<>=!~(@"), marker);
  return fmt("{}=={}{}", trim(std::string_view(text).substr(0, versions)), version, text.substr(marker));
}

void plan_pins(const Retag& retag, Plan& plan) {
  for (std::string& text : plan.requirements) {
    for (const pep::Requirement& requirement : pep::valid_requirements({text})) {
      const auto pin = retag.pins.find(requirement.name);
      const auto sibling = retag.siblings.find(requirement.name);
      const std::string versions = requirement.versions.text();
      const bool is_exact = versions.starts_with("==") && !versions.contains(',') && !versions.contains('*');
      std::string wanted;
      if (sibling != retag.siblings.end() && is_exact) {
        // A pin that named the variant goes on naming it.
        pep::Version version =
            retag.applied_to(pep::Version::parse(versions.substr(2)).value_or(sibling->second));
        if (!versions.contains('+')) version.local.clear();
        wanted = version.text();
      }
      if (pin != retag.pins.end()) wanted = pin->second;
      if (wanted.empty() || versions == "==" + wanted) continue;
      plan.record("METADATA", fmt("pin {} to {}", requirement.name, wanted),
                  "it goes out under that version");
      text = with_pin(text, wanted);
    }
  }
}

/// Whole versions only: 1.0 is not replaced within 1.0.5 or 11.0.
std::string with_version(std::string_view text, const std::string& from, const std::string& to) {
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    const std::string_view after = text.substr(at + from.size());
    const bool goes_on =
        !after.empty() &&
        (is_alphanumeric(after[0]) || (after.size() > 1 && after[0] == '.' && is_alphanumeric(after[1])));
    const bool is_whole = !goes_on && (at == 0 || (!is_digit(text[at - 1]) && text[at - 1] != '.'));
    result += fmt("{}{}", text.substr(0, at), is_whole ? to : from);
    text = after;
  }
  return result.append(text);
}

void plan_version_in_code(const RepairContext& context, const Retag& retag, Plan& plan) {
  const pep::Version& old = context.facts.name->version;
  Strings unedited;
  for (const wheel::Member& member : context.facts.members) {
    const bool is_named = matches_any(retag.edit_version_in, member.name);
    const bool is_usual =
        matches_any({"*version*.py", "*/__about__.py"}, member.name) ||
        (member.name.ends_with("/__init__.py") && std::ranges::count(member.name, '/') == 1);
    if ((!is_named && !is_usual) || member.size > largest_text || member.elf ||
        member.name.starts_with(context.facts.dist_info))
      continue;
    const std::string text = wheel::open_entry(context.input, member)->bytes(0, member.size);
    std::string edited = with_version(text, old.text(), plan.name.version.text());
    if (edited == text)
      edited = with_version(text, old.without_local().text(), plan.name.version.without_local().text());
    if (edited == text) continue;
    if (!is_named) {
      unedited.push_back(member.name);
      continue;
    }
    plan.rewritten[member.name] = edited;
    plan.record(member.name, "set the version in it", "it is named as holding the version");
  }
  if (!retag.edit_version_in.empty() && plan.rewritten.empty())
    fail<Rejected>("no text file that matches {} holds its version", join(retag.edit_version_in, " or "));
  if (!unedited.empty())
    plan.notes.push_back(fmt("the old version is still in {}; see --edit-version-in", abridged(unedited)));
}

}  // namespace

pep::Version Retag::applied_to(const pep::Version& old) const {
  pep::Version result = version.value_or(old);
  if (result.local.empty()) result.local = old.local;
  if (local) result.local = *local;
  return result;
}

Plan plan_retag(const RepairContext& context) {
  const Retag retag = context.request.retag.value_or(Retag());
  Plan plan = {.name = *context.facts.name, .requirements = context.facts.metadata->all("Requires-Dist")};
  plan.name.version = retag.applied_to(plan.name.version);
  plan.name.version_text = plan.name.version.text();
  plan.name.build = retag.build.value_or(plan.name.build);
  if (plan.name.file_name() == context.facts.file_name)
    fail<Rejected>(
        "it would keep its name, and other bytes must not have that; give a new version or --build-tag");
  plan_pins(retag, plan);
  plan_version_in_code(context, retag, plan);
  return plan;
}

}  // namespace wheelsmith::repair
