#include "store/manifest.hpp"

#include "base/json.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::store {
namespace {

constexpr int manifest_schema = 1;

/// "--index https://me:secret@host/simple?token=secret -q" becomes "--index https://host/simple -q".
std::string without_credentials(std::string text) {
  for (size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at)) {
    at += 3;
    const std::string host = text.substr(at, text.find_first_of("/ \n", at) - at);
    text.erase(at, host.rfind('@') + 1);
    const size_t end = std::min(text.find_first_of(" \t\n\"", at), text.size());
    if (const size_t query = text.find('?', at); query < end) text.erase(query, end - query);
  }
  return text;
}

/// Manifests get published, and an address anywhere in a recipe may hold a password or a signed query.
Value without_credentials(const Value& value) {
  if (value.kind() == Value::Kind::Text) return without_credentials(std::string(value.text()));
  if (value.kind() == Value::Kind::List)
    return mapped(value.items(), [](const Value& item) { return without_credentials(item); });
  if (value.kind() != Value::Kind::Table) return value;
  return Value::table(mapped(value.fields(), [](const Field& field) {
    return Field{.key = field.key, .value = without_credentials(field.value)};
  }));
}

}  // namespace

fs::path manifest_path(const fs::path& wheel) { return wheel.native() + ".manifest.json"; }

Value read_manifest(const fs::path& wheel) {
  const fs::path file = manifest_path(wheel);
  if (!sys::is_file(file)) return {};
  Value manifest = parse_json(sys::read_file(file), file);
  manifest.require_schema(manifest_schema);
  return manifest;
}

void write_manifest(const fs::path& wheel, const Value::Table& fields) {
  Value::Table all = {{"schema", manifest_schema}};
  append(all, fields);
  sys::write_file(manifest_path(wheel), to_json(without_credentials(Value::table(all))));
}

}  // namespace wheelsmith::store
