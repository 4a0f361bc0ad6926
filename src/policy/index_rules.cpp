#include "policy/index_rules.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith::policy {

IndexRules IndexRules::load(const std::string& name, const Config& config) {
  const Strings known = config.names_in("indexes");
  if (!contains(known, lower(name)))
    fail("there are no rules for the index '{}'; {}", name, suggest(name, known));
  const Value rules = config.toml(fmt("indexes/{}.toml", lower(name)));
  rules.allow_only({"name", "largest_file", "largest_project", "most_expansion", "expansion_counts_from",
                    "longest_summary", "longest_url_label", "takes_local_versions", "takes_variants",
                    "open_days", "takes_url_requirements", "takes_any_classifier", "metadata_versions",
                    "refused_mail_domains", "attestation_types", "platforms"});
  const auto count = [&](std::string_view key) { return static_cast<std::uint64_t>(rules[key].integer()); };
  return {.name = rules["name"].text(name),
          .largest_file = rules["largest_file"].byte_size(),
          .largest_project = rules["largest_project"].byte_size(),
          .most_expansion = count("most_expansion"),
          .expansion_counts_from = rules["expansion_counts_from"].byte_size(),
          .longest_summary = count("longest_summary"),
          .longest_url_label = count("longest_url_label"),
          .open_days = count("open_days"),
          .takes_local_versions = rules["takes_local_versions"].flag(),
          .takes_variants = rules["takes_variants"].flag(),
          .takes_url_requirements = rules["takes_url_requirements"].flag(),
          .takes_any_classifier = rules["takes_any_classifier"].flag(),
          .metadata_versions = rules["metadata_versions"].texts(),
          .refused_mail_domains = rules["refused_mail_domains"].texts(),
          .attestation_types = rules["attestation_types"].texts(),
          .platforms = rules.at("platforms").texts()};
}

}  // namespace wheelsmith::policy
