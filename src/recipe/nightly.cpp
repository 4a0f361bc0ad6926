#include "recipe/nightly.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "pep/version.hpp"
#include "recipe/variables.hpp"

namespace wheelsmith::recipe {

void apply_nightly_patterns(Cell& cell, const Value& document, const std::optional<Night>& night) {
  const Value& patterns = document["nightly"];
  Variables variables = variables_for(cell, {});
  variables["date"] = "{date}";
  if (!night) {
    // A pattern that this cell cannot fill in matters only on a night.
    for (auto& [name, value] : variables) value = value.value_or("");
  }
  cell.nightly_local_version = lower(substitute(patterns["local_version"], variables).text());
  if (!night) return;

  if (cell.version.empty())
    fail(
        "a nightly needs the project's version; set project.version or source.version_file, and for `plan` "
        "give a --lock");
  variables["date"] = night->date;
  const std::string local = replace_all(cell.nightly_local_version, "{date}", night->date);
  const std::string text =
      substitute(patterns["version"], variables).text() + (local.empty() ? "" : "+" + local);
  const auto version = pep::Version::parse(text);
  if (!version) patterns.refuse(fmt("the nightly version '{}' is not a PEP 440 version", text));
  if (version->nightly_date() != night->date)
    patterns.refuse(fmt("the nightly version '{}' must have {{{{date}}}} in it", text));
  cell.source_version = std::exchange(cell.version, version->without_local().text());
  cell.variant.local_version = join(version->local, ".");
}

}  // namespace wheelsmith::recipe
