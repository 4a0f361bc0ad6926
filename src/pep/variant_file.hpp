#pragma once

#include <map>

#include "base/value.hpp"
#include "pep/wheel_name.hpp"

namespace wheelsmith::pep {

/// In a wheel's .dist-info.
constexpr std::string_view variant_file_name = "variant.json";
/// The label that has no properties, and fits every machine.
constexpr std::string_view null_label = "null";

/// What a variant needs of a machine: the sorted values of each feature in each namespace. Any one value of a
/// feature will do.
using VariantProperties = std::map<std::string, std::map<std::string, Strings>>;

/// A wheel's variant.json, or an index's list of all the variants of a version (PEP 825).
struct VariantFile {
  std::string schema;
  Strings namespaces;  ///< The most important first.
  Value providers;     ///< By namespace. Null in a schema without them.
  std::map<std::string, VariantProperties> variants;

  /// Throws an Error that names the file.
  static VariantFile read(const Value& document);
  /// Also throws unless it describes that label and no other.
  static VariantFile of_wheel(std::string_view text, const std::string& label);
  Value json() const;
  /// Adds another's variants. Throws Rejected if the two contradict each other.
  void merge(const VariantFile& other);
};

/// "NAME-VERSION-variants.json"
std::string variants_file_for(const WheelName& wheel);
constexpr bool is_variants_file(std::string_view name) { return name.ends_with("-variants.json"); }

}  // namespace wheelsmith::pep
