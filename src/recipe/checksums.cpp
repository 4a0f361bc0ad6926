#include "recipe/checksums.hpp"

#include <map>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::recipe {
namespace {

using Found = std::map<std::string, Checksum>;

/// Gives an entry a number for its hash, by which it is known again in the resolved cells.
Value numbered_entry(Value entry, Found& found) {
  Checksum checksum = {.stated = entry["sha256"]};
  for (const char* key : {"url", "tarball", "sdist", "debian", "file", "path"}) {
    if (!entry[key].is_null()) checksum.subject = {.key = key, .value = entry[key]};
  }
  if (checksum.stated.is_null() && checksum.subject.key.empty()) return entry;
  const std::string number = fmt("{:064}", found.size());
  entry.set("sha256", number);
  found[number] = checksum;
  return entry;
}

Value numbered_layer(Value layer, Found& found) {
  for (const char* key : {"source", "rocm"}) {
    if (!layer[key].is_null()) layer.set(key, numbered_entry(layer[key], found));
  }
  for (const std::string_view key : {"extra_source", "patch", "dependency", "override"}) {
    if (layer[key].is_null()) continue;
    layer.set(key, mapped(layer[key].items(), [&](const Value& entry) {
                return key == "override" ? numbered_layer(entry, found) : numbered_entry(entry, found);
              }));
  }
  return layer;
}

std::vector<Download> files_of(const Cell& cell) {
  const auto local = [](const fs::path& path, const std::string& sha256) {
    return Download{.urls = {path}, .sha256 = sha256, .file_name = path.filename()};
  };
  std::vector<Download> files = mapped(cell.dependencies, &Dependency::download);
  if (cell.variant.family == gpu::Family::Rocm) files.push_back(cell.variant.rocm.tarball);
  for (const Source& source : cell.sources) {
    if (source.kind == Source::Kind::Download) files.push_back(source.download);
    if (source.kind == Source::Kind::Local && sys::is_file(source.path))
      files.push_back(local(source.path, source.download.sha256));
  }
  for (const Patch& patch : cell.patches) files.push_back(local(patch.file, patch.sha256));
  return files;
}

Value without_hashes(const Value& value) {
  if (value.kind() == Value::Kind::List) return mapped(value.items(), without_hashes);
  if (value.kind() != Value::Kind::Table) return value;
  Value table = Value::table({});
  for (const Field& field : value.fields()) {
    if (field.key != "sha256") table.set(field.key, without_hashes(field.value));
  }
  return table;
}

bool has_entry(const Value& value, const Field& subject, const std::string& sha256) {
  const auto is_in = [&](const Value& inner) { return has_entry(inner, subject, sha256); };
  if (value.kind() == Value::Kind::List) return std::ranges::any_of(value.items(), is_in);
  if (value.kind() != Value::Kind::Table) return false;
  return (to_json(value["sha256"]) == to_json(sha256) &&
          to_json(value[subject.key]) == to_json(subject.value)) ||
         std::ranges::any_of(value.fields(), is_in, &Field::value);
}

/// A best try; unchanged if the place is not found.
std::string edit(std::string text, const Checksum& checksum, const std::string& sha256) {
  constexpr size_t none = std::string::npos;
  size_t start = 0;
  for (unsigned number = 1; number < checksum.place().line; ++number) start = text.find('\n', start) + 1;
  const std::string line = text.substr(start, text.find_first_of("\r\n", start) - start);
  const auto& [key, value] = checksum.subject;
  const size_t value_at =
      value.is_null() ? none : replace_all(line, "'", "\"").find('"' + value.texts().at(0) + '"');
  if (!checksum.stated.is_null()) {
    const size_t entry_at = value_at == none ? 0 : line.rfind("},", value_at) + 1;
    const size_t hash_at = line.find(checksum.stated.text(), entry_at);
    return hash_at == none || checksum.stated.text().size() != sha256.size()
               ? text
               : text.replace(start + hash_at, sha256.size(), sha256);
  }

  const size_t key_at = line.rfind(key, line.rfind('=', value_at));
  if (key_at == none) return text;
  // With what leads up to it, as in `source.url`.
  const size_t lead_at = line.substr(0, key_at).find_last_of(" \t{,") + 1;
  const std::string setting =
      fmt("{}sha256 = \"{}\"", without_bom(line.substr(lead_at, key_at - lead_at)), sha256);
  if (line.substr(0, key_at).contains('{')) return text.insert(start + lead_at, setting + ", ");
  const std::string indented = line.substr(0, lead_at) + setting;
  const std::string line_end = text.contains("\r\n") ? "\r\n" : "\n";
  // Where a list ends is not known, so the hash goes above it.
  if (value.kind() == Value::Kind::List) return text.insert(start, indented + line_end);
  return text.insert(start + line.size(), line_end + indented);
}

}  // namespace

std::vector<Checksum> find_checksums(Recipe recipe, const Selection& selection,
                                     const policy::Policy& policy) {
  Found found;
  for (Value& layer : recipe.layers) layer = numbered_layer(layer, found);
  for (const Cell& cell : plan(recipe, selection, policy)) {
    for (const Download& file : files_of(cell)) {
      const auto used = found.find(file.sha256);
      if (used != found.end() && !find_by(used->second.files, &Download::urls, file.urls))
        used->second.files.push_back(file);
    }
  }
  std::vector<Checksum> checksums;
  for (const auto& [number, checksum] : found) {
    if (!checksum.files.empty()) checksums.push_back(checksum);
  }
  return checksums;
}

std::string with_checksum(const std::string& text, const Checksum& checksum, const std::string& sha256) {
  // Only lines are known, and TOML has many spellings, so the result is read back.
  std::string edited = edit(text, checksum, sha256);
  const Value before = parse_toml(text, checksum.place().file);
  Value after;
  try {
    after = parse_toml(edited, checksum.place().file);
  } catch (const Error&) {
    after = before;
  }
  if (!has_entry(after, checksum.subject, sha256) ||
      to_json(without_hashes(before)) != to_json(without_hashes(after)))
    fail(
        "{}:{}: this is spelt in a way that cannot be edited safely, so nothing is written; set sha256 = "
        "\"{}\" by hand",
        checksum.place().file, checksum.place().line, sha256);
  return edited;
}

}  // namespace wheelsmith::recipe
