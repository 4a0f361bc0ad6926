#include "repair/retagging.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/name.hpp"
#include "pep/version_file.hpp"
#include "repair/renaming.hpp"
#include "wheel/shared_libraries.hpp"
#include "wheel/variant_needs.hpp"

namespace wheelsmith::repair {
namespace {

constexpr std::uint64_t largest_text = mebibyte;

/// Only the version changes, so that extras and markers stay as they were written.
std::string with_pin(const std::string& text, const std::string& version) {
  const size_t marker = std::min(text.find(';'), text.size());
  const size_t versions = std::min(text.find_first_of("<>=!~(@"), marker);
  return fmt("{}=={}{}", trim(std::string_view(text).substr(0, versions)), version, text.substr(marker));
}

/// Returns the version that takes the place of an exact pin on another of the retagged wheels.
std::string new_pin(const Retag& retag, const std::string& pinned, const pep::Version& sibling,
                    bool becomes_variant) {
  pep::Version version = retag.applied_to(pep::Version::parse(pinned).value_or(sibling));
  // A specifier drops the zeros at a version's end, and the pin should read as the wheel's name does.
  if (const pep::Version spelled = retag.applied_to(sibling); spelled.base() == version.base())
    version.release = spelled.release;
  // A pin that named the variant goes on naming it.
  if (!pinned.contains('+') || becomes_variant) version.local.clear();
  return version.text();
}

void plan_pins(const Retag& retag, const std::string& libraries_project, Plan& plan) {
  for (std::string& text : plan.requirements) {
    for (const pep::Requirement& requirement : pep::valid_requirements({text})) {
      auto pin = retag.pins.find(pep::canonical_name(new_name_of(requirement.name, retag.names)));
      if (pin == retag.pins.end()) pin = retag.pins.find(requirement.name);
      const auto sibling = retag.siblings.find(requirement.name);
      const std::string versions = requirement.versions.text();
      const bool is_exact = versions.starts_with("==") && !versions.contains(',') && !versions.contains('*');
      std::string wanted;
      if (sibling != retag.siblings.end() && is_exact) {
        const bool becomes_variant = retag.as_variant && requirement.name != libraries_project;
        wanted = new_pin(retag, versions.substr(2), sibling->second, becomes_variant);
      }
      if (pin != retag.pins.end()) wanted = pin->second;
      if (wanted.empty() || versions == "==" + wanted) continue;
      plan.record("METADATA", fmt("pin {} to {}", requirement.name, wanted),
                  "it is published under that version");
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

/// Sets `__version__` and its like wherever they are the old version, with its local part or without.
std::string with_assignments_set(std::string_view text, const pep::Version& from, const pep::Version& to) {
  std::string result;
  size_t done = 0;
  for (const std::string_view found : pep::version_assignments(text)) {
    const auto at = static_cast<size_t>(found.data() - text.data());
    const auto version = pep::Version::parse(found);
    // Without quotes it is a number, which the new version may not be.
    const bool is_text = text.substr(at + found.size()).find_first_of("\"'") == 0;
    const pep::Version wanted = version == from ? to : to.without_local();
    if (!is_text || version == wanted || (version != from && version != from.without_local())) continue;
    result += fmt("{}{}", text.substr(done, at - done), wanted.text());
    done = at + found.size();
  }
  return result.append(text.substr(done));
}

bool may_hold_own_version(const std::string& member) {
  const std::string path = "/" + member;
  return (matches_any({"*version*.py", "__about__.py", "__init__.py"}, base_name(path)) ||
          (member.ends_with(".py") && !member.contains('/'))) &&
         !matches_any({"*vendor/*", "*/vendored/*", "*third*party/*", "*/extern/*", "*/externals/*"}, path);
}

void plan_version_in_code(const Original& original, const Retag& retag, Plan& plan) {
  const pep::Version& old = original.facts.name->version;
  const pep::Version& version = plan.name.version;
  Strings unedited;
  for (const wheel::Member& member : original.facts.members) {
    const bool is_named = matches_any(retag.edit_version_in, member.name);
    if ((!is_named && !may_hold_own_version(member.name)) || member.size > largest_text || member.elf ||
        member.name.starts_with(original.facts.dist_info))
      continue;
    const std::string text = wheel::open_entry(original.file, member)->bytes(0, member.size);
    const auto with_all_set = [&](const std::string& code) {
      const std::string result = with_version(code, old.text(), version.text());
      return result != code ? result
                            : with_version(code, old.without_local().text(), version.without_local().text());
    };
    // If only the local part goes, as for PyPI, it still tells users truly which build they have.
    std::string edited = version == old.without_local() ? text : with_assignments_set(text, old, version);
    if (is_named) edited = with_all_set(text);
    if (edited == text && with_all_set(text) != text) unedited.push_back(member.name);
    if (edited == text) continue;
    plan.rewritten[member.name] = edited;
    plan.record(member.name, "set the version in it",
                is_named ? "it is named as holding the version" : "it had the old one");
  }
  const auto is_named = [&](const auto& entry) { return matches_any(retag.edit_version_in, entry.first); };
  if (!retag.edit_version_in.empty() && std::ranges::none_of(plan.rewritten, is_named))
    fail<Rejected>("no text file that matches {} holds its version", join(retag.edit_version_in, " or "));
  if (!unedited.empty())
    plan.notes.push_back(fmt("the old version is still in {}; see --edit-version-in", abridged(unedited)));
}

void plan_variant(const wheel::Facts& facts, const wheel::Facts* libraries, const wheel::Origin& origin,
                  const policy::Policy& policy, Plan& plan) {
  std::vector parts = {&facts};
  if (libraries) parts.push_back(libraries);
  if (const auto pin = wheel::pinned_libraries(facts); pin && !libraries)
    fail("{}: its label depends on {} {} too; put that wheel beside it", facts.file_name,
         facts.name->libraries_project(), pin->text());
  for (const wheel::Member& member : facts.members) {
    if (!member.device_code_problem.empty())
      fail<Rejected>("the GPU code of {} cannot be read: {}", member.name, *member.device_code_problem);
  }
  const wheel::VariantNeeds needs(parts, policy, origin);
  const pep::VariantFile file = needs.describe();
  const auto& [label, properties] = *file.variants.begin();
  if (const Strings unexamined = facts.unexamined_for_gpus();
      label == pep::null_label && !unexamined.empty() && facts.name->local().text() != "cpu")
    fail<Rejected>(
        "its label cannot be told, since wheelsmith does not read the GPU code of {}; the local version +cpu "
        "says that there is none",
        abridged(unexamined, 3));
  if (label == pep::null_label && facts.name->local().promises_a_gpu())
    fail<Rejected>(
        "it shows no GPU code or library, so as a variant it would be given to machines without a GPU, "
        "despite its +{}",
        facts.name->local().text());
  plan.name.label = label;
  append(plan.notes, needs.caveats());
  plan.rewritten[facts.dist_info_path(pep::variant_file_name)] = to_json(file.json());
  for (const auto& [space, features] : properties) {
    for (const auto& [feature, values] : features) {
      if (const Strings others = needs.gpus_wrongly_admitted(values); !others.empty())
        plan.notes.push_back(
            fmt("installers will give it to {} too, which it has no code for", join(others, " and ")));
    }
  }
}

}  // namespace

pep::WheelName Retag::applied_to(pep::WheelName name) const {
  name.version = applied_to(name.version);
  if (const std::string renamed = new_name_of(name.project(), names);
      !renamed.empty() && pep::canonical_name(renamed) != name.project())
    name.distribution = pep::escaped_name(renamed);
  if (as_variant && !name.is_of_shared_libraries()) name.version.local.clear();
  name.version_text = name.version.text();
  name.build = build.value_or(name.build);
  return name;
}

pep::Version Retag::applied_to(const pep::Version& old) const {
  pep::Version result = version.value_or(old);
  if (result.local.empty()) result.local = old.local;
  if (local) result.local = *local;
  return result;
}

Plan plan_retag(const Original& original, const Retag& retag, const wheel::Facts* libraries,
                const policy::Policy& policy) {
  const wheel::Facts& facts = original.facts;
  Plan plan = {.name = retag.applied_to(*facts.name), .requirements = facts.metadata->all("Requires-Dist")};
  if (retag.as_variant && !plan.name.is_of_shared_libraries())
    plan_variant(facts, libraries, retag.origin, policy, plan);
  if (plan.name.is_variant() && !plan.name.local().empty())
    fail<Rejected>("the variants of a release share one version, so it can have no local part");
  // The pins go by the old names.
  plan_pins(retag, facts.name->libraries_project(), plan);
  plan_names(facts, retag.names, plan);
  if (plan.name.file_name() == original.facts.file_name)
    fail<Rejected>(
        "it would keep its name, and other bytes must not have that; give a new version or --build-tag");
  if (plan.metadata) plan_launchers(original.file, facts, plan);
  if (plan.name.version != facts.name->version || !retag.edit_version_in.empty())
    plan_version_in_code(original, retag, plan);
  return plan;
}

}  // namespace wheelsmith::repair
