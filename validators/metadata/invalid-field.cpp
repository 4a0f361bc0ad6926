#include "audit/validator.hpp"
#include "base/input_diagnostics.hpp"
#include "pep/name.hpp"

namespace wheelsmith::audit::this_check {
namespace {

Strings problems_of_form(const pep::Headers& metadata) {
  Strings problems;
  const std::string version = metadata.first("Metadata-Version").value_or("");
  if (!matches_any({"1.[012]", "2.[0-6]"}, version))
    problems.push_back(fmt("the Metadata-Version is '{}'", version));
  for (const std::string& field :
       words("Metadata-Version Name Version Summary Description Description-Content-Type Keywords Home-page "
             "Download-URL Author Author-email Maintainer Maintainer-email License License-Expression "
             "Requires-Python")) {
    if (metadata.all(field).size() > 1) problems.push_back(field + " is given more than once");
  }
  for (const std::string& field : words("Name Version Requires-Python Requires-Dist Provides-Extra")) {
    for (const std::string& value : metadata.all(field)) {
      const std::string_view fault = hidden_fault_in(split_once(value, ";").first);
      if (!fault.empty()) problems.push_back(fmt("{}: {}: {}", field, value.substr(0, 80), fault));
    }
  }
  return problems;
}

bool is_import_name(std::string_view value) {
  static const Strings keywords = words(
      "False None True and as assert async await break class continue def del elif else except finally for "
      "from "
      "global if import in is lambda nonlocal not or pass raise return try while with yield");
  const auto [name, option] = split_once(value, ";");
  return pep::is_dotted_identifier(trim(name)) && (!value.contains(';') || trim(option) == "private") &&
         std::ranges::none_of(split(trim(name), '.'),
                              [](const std::string& part) { return contains(keywords, part); });
}

Strings problems_of_import_names(const pep::Headers& metadata) {
  const auto names_in = [&](const char* field) {
    return mapped(metadata.all(field),
                  [](const std::string& it) { return std::string(trim(split_once(it, ";").first)); });
  };
  const Strings names = names_in("Import-Name");
  Strings problems;
  // One empty Import-Name says that the project has nothing to import.
  if (names.size() > 1 && contains(metadata.all("Import-Name"), ""))
    problems.emplace_back("an empty Import-Name stands beside others");
  if (contains(metadata.all("Import-Namespace"), "")) problems.emplace_back("an Import-Namespace is empty");
  for (const std::string& name : names_in("Import-Namespace")) {
    if (!name.empty() && contains(names, name))
      problems.push_back(fmt("'{}' is both an Import-Name and an Import-Namespace", name));
  }
  return problems;
}

bool is_valid(const std::string& field, const std::string& value) {
  if (field == "summary") return !value.contains('\n');
  if (field == "provides-extra") return pep::is_valid_name(value);
  if (field == "project-url") return !trim(split_once(value, ",").second).empty();
  if (field == "dynamic") {
    return matches_any(
        words("author* classifier description* download-url home-page import-name* keywords license* "
              "maintainer* obsoletes* *platform project-url provides* requires* summary"),
        lower(value));
  }
  if (field == "license-file")
    return !value.starts_with('/') && !value.contains('\\') && !contains(split(value, '/'), "..");
  if (field == "import-name" || field == "import-namespace") return value.empty() || is_import_name(value);
  return true;
}

void check(const Subject& /*wheel*/, const pep::Headers& metadata, Observations& found) {
  for (const std::string& problem : problems_of_form(metadata)) found.add(problem);
  for (const std::string& problem : problems_of_import_names(metadata)) found.add(problem);
  // Before 2.4, License-File was setuptools' own, with no rules.
  const bool has_licence_rules = metadata.first("Metadata-Version") >= "2.4";
  for (const pep::Headers::Entry& entry : metadata.entries()) {
    const std::string field = lower(entry.name);
    if (!is_valid(field, entry.value) && (has_licence_rules || field != "license-file")) {
      found.add("'{}' is not a valid {}", entry.value.substr(0, 80), entry.name);
    }
  }
}

const Registered registered({
    .id = "metadata/invalid-field",
    .severity = Severity::Error,
    .finds = "METADATA breaks the core metadata specification: a field is repeated, or a value has the wrong "
             "form.",
    .why = "Installers and indexes refuse the wheel.",
    .fix = "correct the field in the project's configuration",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
