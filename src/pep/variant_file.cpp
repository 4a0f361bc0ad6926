#include "pep/variant_file.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"

namespace wheelsmith::pep {
namespace {

std::string checked_word(const std::string& word, const Value& where) {
  if (!is_variant_word(word))
    where.refuse(fmt("'{}' is not made of lower-case letters, digits, '_' and '.'", word));
  return word;
}

VariantProperties read_properties(const Value& table, const Strings& namespaces) {
  VariantProperties properties;
  for (const auto& [space, features] : table.fields()) {
    if (!contains(namespaces, space))
      features.refuse(fmt("the namespace '{}' is not in default-priorities", space));
    for (const auto& [feature, list] : features.fields()) {
      Strings values =
          mapped(list.items(), [](const Value& value) { return checked_word(value.text(), value); });
      if (values.empty()) list.refuse(fmt("the feature '{}' has no value", feature));
      std::ranges::sort(values);
      properties[space][checked_word(feature, list)] = values;
    }
  }
  return properties;
}

Value properties_json(const VariantProperties& properties) {
  Value spaces = Value::table({});
  for (const auto& [space, features] : properties) {
    Value table = Value::table({});
    for (const auto& [feature, values] : features) table.set(feature, values);
    spaces.set(space, table);
  }
  return spaces;
}

}  // namespace

VariantFile VariantFile::read(const Value& document) {
  VariantFile file = {.schema = document.at("$schema").text(),
                      .namespaces = document.at("default-priorities").at("namespace").texts(),
                      .providers = document["providers"]};
  if (!file.providers.is_null() &&
      !std::ranges::is_permutation(mapped(file.providers.fields(), &Field::key), file.namespaces))
    file.providers.refuse("the providers are not those of the namespaces in default-priorities");
  for (const auto& [label, table] : document.at("variants").fields()) {
    const VariantProperties& properties = file.variants[checked_word(label, table)] =
        read_properties(table, file.namespaces);
    if (properties.empty() != (label == null_label))
      table.refuse("the label 'null', and only that one, has no properties");
  }
  return file;
}

VariantFile VariantFile::of_wheel(std::string_view text, const std::string& label) {
  VariantFile file = read(parse_json(text, std::string(variant_file_name)));
  if (file.variants.size() != 1 || !file.variants.contains(label))
    fail("it must describe the label '{}' of the file name, and no other", label);
  return file;
}

Value VariantFile::json() const {
  Value document =
      Value::table({{"$schema", schema}, {"default-priorities", Value::table({{"namespace", namespaces}})}});
  if (!providers.is_null()) document.set("providers", providers);
  Value all = Value::table({});
  for (const auto& [label, properties] : variants) all.set(label, properties_json(properties));
  document.set("variants", all);
  return document;
}

void VariantFile::merge(const VariantFile& other) {
  if (schema != other.schema)
    fail<Rejected>("the variants have different schemas, {} and {}", schema, other.schema);
  const auto [ours, theirs] = std::ranges::mismatch(namespaces, other.namespaces);
  if (ours != namespaces.end() && theirs != other.namespaces.end())
    fail<Rejected>("the variants put their namespaces in different orders");
  namespaces.insert(namespaces.end(), theirs, other.namespaces.end());
  for (const auto& [space, provider] : other.providers.fields()) {
    if (!providers[space].is_null() && to_json(providers[space]) != to_json(provider))
      fail<Rejected>("the variants have different providers for '{}'", space);
    providers.set(space, provider);
  }
  for (const auto& [label, properties] : other.variants) {
    if (variants.emplace(label, properties).first->second != properties)
      fail<Rejected>("the label '{}' would stand for two sets of properties", label);
  }
}

std::string variants_file_for(const WheelName& wheel) {
  return fmt("{}-{}-variants.json", escaped_name(wheel.distribution), wheel.version.text());
}

}  // namespace wheelsmith::pep
