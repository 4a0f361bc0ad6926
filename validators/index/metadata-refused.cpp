#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// PyPI asks rfc3986, which escapes most odd characters and accepts a missing host.
bool is_web_address(std::string_view url) {
  constexpr std::uint64_t highest_port = 65535;
  const auto [scheme, rest] = split_once(split_once(url, "#").first, ":");
  if (!url.contains(':') || (lower(scheme) != "http" && lower(scheme) != "https")) return false;
  const std::string_view authority = rest.substr(0, rest.starts_with("//") ? rest.find_first_of("/?", 2) : 0);
  const std::string_view port = authority.substr(authority.rfind(':') + 1);
  return parse_number(port).value_or(0) <= highest_port &&
         rest.find_first_of("[]", authority.size()) == std::string_view::npos;
}

bool has_url(const std::string& requirement) {
  const auto parsed = pep::valid_requirements({requirement});
  return !parsed.empty() && !parsed.front().url.empty();
}

/// The index looks only at a field with one address in it.
bool is_refused_address(std::string_view field, const policy::IndexRules& rules) {
  if (std::ranges::count(field, '@') > 1 && field.contains(',')) return false;
  const std::string address =
      lower(trim(field.contains('<') ? split_once(field.substr(field.rfind('<') + 1), ">").first
                                     : split_once(field, "(").first));
  if (address.empty()) return false;
  const auto [user, domain] = split_once(address, "@");
  const auto has_empty_part = [](std::string_view name) { return contains(split(name, '.'), ""); };
  const bool has_bad_label = std::ranges::any_of(split(domain, '.'), [](const std::string& label) {
    return label.starts_with('-') || label.ends_with('-') || std::ranges::any_of(label, [](char c) {
             return !is_alphanumeric(c) && c != '-' && static_cast<unsigned char>(c) < 0x80;
           });
  });
  return has_empty_part(user) || has_empty_part(domain) || has_bad_label || !domain.contains('.') ||
         is_digit(domain.back()) ||
         contains(rules.refused_mail_domains, domain.substr(domain.rfind('.') + 1));
}

std::string objection_to_content_type(std::string_view value) {
  for (const std::string& parameter : split(split_once(value, ";").second, ';')) {
    const auto [name, setting] = split_once(parameter, "=");
    const std::string plain = replace_all(trim(setting), "\"", "");
    const bool is_markdown = lower(value).starts_with("text/markdown");
    if (lower(trim(name)) == "charset" && plain != "UTF-8")
      return fmt("the charset '{}'; it takes only UTF-8, in capitals", plain);
    if (lower(trim(name)) == "variant" && is_markdown && plain != "GFM" && plain != "CommonMark")
      return fmt("the variant '{}'; it takes GFM and CommonMark", plain);
  }
  return "";
}

std::string objection_to_form(const std::string& field, const std::string& value, const Subject& wheel) {
  const policy::IndexRules& rules = wheel.index;
  if (field == "metadata-version" && !rules.metadata_versions.empty() &&
      !contains(rules.metadata_versions, value))
    return "Metadata-Version " + value;
  if (field == "description-content-type") return objection_to_content_type(value);
  // Below 2.4, uploaders leave the field out.
  if (field == "license-file" && wheel.facts.metadata->first("Metadata-Version") >= "2.4" &&
      (value.contains("..") || value.contains('*') || value.contains("//") ||
       contains(split(value, '/'), ".")))
    return fmt("the License-File '{}'; it takes a plain relative path", value);
  if ((field == "provides-dist" || field == "obsoletes-dist") &&
      (pep::valid_requirements({value}).empty() || has_url(value)))
    return fmt("'{}' in {}", value, field);
  return "";
}

bool too_long(std::string_view text, std::uint64_t limit) { return limit > 0 && length_of(text) > limit; }

std::string objection_to_url(const std::string& value, const policy::IndexRules& rules) {
  const auto [label, url] = split_once(value, ",");
  if (trim(label).empty()) return fmt("the Project-URL '{}', which has no label", value);
  if (too_long(trim(label), rules.longest_url_label))
    return fmt("the label '{}', which is over {} characters", trim(label), rules.longest_url_label);
  return trim(url).empty() || is_web_address(trim(url)) ? "" : fmt("the address '{}'", trim(url));
}

std::string objection_to(const std::string& field, const std::string& value, const Subject& wheel) {
  const policy::IndexRules& rules = wheel.index;
  if (field == "requires-dist" && !rules.takes_url_requirements && has_url(value))
    return fmt("the requirement by URL '{}'", value);
  if (field == "classifier" && !rules.takes_any_classifier && value.starts_with("Private ::"))
    return fmt("a project marked '{}'", value);
  if (field == "classifier" && !rules.takes_any_classifier && !wheel.policy.classifiers.has(value)) {
    const std::string close = close_to(value.substr(0, 200), wheel.policy.classifiers.words());
    return fmt("the classifier '{}'{}", value, close.empty() ? "" : fmt("; the nearest is '{}'", close));
  }
  if (field == "summary" && too_long(value, rules.longest_summary))
    return fmt("a Summary over {} characters", rules.longest_summary);
  if (std::string objection = field == "project-url" ? objection_to_url(value, rules) : "";
      !objection.empty())
    return objection;
  if (value.empty() || value == "UNKNOWN") return "";
  if ((field == "home-page" || field == "download-url") && !is_web_address(value))
    return fmt("the address '{}'", value);
  if (field.ends_with("-email") && is_refused_address(value, rules))
    return fmt("the mail address '{}'", value);
  return objection_to_form(field, value, wheel);
}

void check(const Subject& wheel, const pep::Headers& metadata, Observations& found) {
  const auto report = [&](const std::string& what) {
    if (!what.empty()) found.add("{} refuses {}", wheel.index.name, what);
  };
  for (const pep::Headers::Entry& entry : metadata.entries())
    report(objection_to(lower(entry.name), entry.value, wheel));
  if (metadata.first("License") && metadata.first("License-Expression"))
    report("License beside License-Expression");
  Strings labels;
  for (const std::string& url : metadata.all("Project-URL")) {
    const std::string label(trim(split_once(url, ",").first));
    if (contains(labels, label)) report(fmt("two addresses labelled '{}'", label));
    labels.push_back(label);
  }
  const std::string version = metadata.first("Metadata-Version").value_or("");
  for (const auto& [field, since] : {std::pair("Classifier", "1.1"),
                                     {"Download-URL", "1.1"},
                                     {"Maintainer", "1.2"},
                                     {"Maintainer-email", "1.2"},
                                     {"Project-URL", "1.2"},
                                     {"Requires-Dist", "1.2"},
                                     {"Requires-Python", "1.2"},
                                     {"Description-Content-Type", "2.1"},
                                     {"Provides-Extra", "2.1"},
                                     {"Dynamic", "2.2"},
                                     {"License-Expression", "2.4"},
                                     {"Import-Name", "2.5"},
                                     {"Import-Namespace", "2.5"}}) {
    if (metadata.first(field) && version < since)
      report(fmt("{} in Metadata-Version {}; it came with {}", field, version, since));
  }
}

const Registered registered({
    .id = "index/metadata-refused",
    .severity = Severity::Error,
    .only_with = Option::Index,
    .finds = "The index refuses a field of METADATA, such as a requirement by URL, an unknown classifier, or "
             "a Project-URL with a bad label or address.",
    .why = "The upload fails.",
    .fix = "correct the field in the project's configuration",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
