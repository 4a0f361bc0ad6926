#include "store/manifest.hpp"

#include "base/json.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/url.hpp"

namespace wheelsmith::store {
namespace {

constexpr int manifest_schema = 1;

/// "--index https://me:secret@host/" loses "me:secret@".
std::string without_logins(std::string text) {
  for (size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at)) {
    at += 3;
    const std::string host = text.substr(at, text.find_first_of("/ \n", at) - at);
    text.erase(at, host.rfind('@') + 1);
  }
  return text;
}

/// Manifests get published, and a recipe's addresses may hold a password or a signed query.
Value without_credentials(const Value& value, bool is_address) {
  if (value.kind() == Value::Kind::Text)
    return is_address ? sys::url_for_display(value.text()) : without_logins(value.text());
  if (value.kind() == Value::Kind::List) {
    return mapped(value.items(), [&](const Value& item) { return without_credentials(item, is_address); });
  }
  if (value.kind() != Value::Kind::Table) return value;
  return Value::table(mapped(value.fields(), [](const Field& field) {
    return Field{.key = field.key,
                 .value = without_credentials(field.value, field.key == "url" || field.key == "git")};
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
  sys::write_file(manifest_path(wheel), to_json(without_credentials(Value::table(all), false)));
}

}  // namespace wheelsmith::store
