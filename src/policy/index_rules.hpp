#pragma once

#include <cstdint>
#include <string>

#include "policy/config.hpp"

namespace wheelsmith::policy {

/// What a package index refuses, from configs/indexes/NAME.toml. A limit of 0 is none.
struct IndexRules {
  std::string name;
  std::uint64_t largest_file = 0;
  std::uint64_t largest_project = 0;
  std::uint64_t most_expansion = 0;
  std::uint64_t expansion_counts_from = 0;
  std::uint64_t longest_summary = 0;
  std::uint64_t longest_url_label = 0;
  /// For how many days after its first file a release takes more.
  std::uint64_t open_days = 0;
  bool takes_local_versions = false;
  bool takes_variants = false;
  bool takes_url_requirements = false;
  bool takes_any_classifier = false;
  Strings metadata_versions;  ///< Empty for any.
  Strings refused_mail_domains;
  Strings attestation_types;  ///< Globs of predicate types, of which a file may have one each. Empty for any.
  Strings platforms;          ///< Globs.

  /// Throws an Error that lists the known indexes.
  static IndexRules load(const std::string& name, const Config& config);
};

}  // namespace wheelsmith::policy
