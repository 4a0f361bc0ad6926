#include "store/manifest.hpp"

#include "base/about.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "pep/wheel_name.hpp"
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

Manifest::Cell cell_from(const Value& json) {
  return {.id = json["id"].text(),
          .project = json["project"].text(),
          .version = json["version"].text(),
          .variant = json["variant"].text(),
          .toolkit = json["toolkit"].text(),
          .machine = json["machine"].text(),
          .targets = json["targets"].texts(),
          .channel = json["channel"].is_null() ? std::nullopt : std::optional(json["channel"].text()),
          .against = json["against"]};
}

}  // namespace

Manifest Manifest::parse(const std::string& text, const std::string& file) {
  Manifest manifest;
  manifest.original_text_ = text;
  const Value& document = manifest.document_ = parse_json(text, file);
  document.require_schema(manifest_schema);
  manifest.wheel = {.file = document["wheel"]["file"].text(), .sha256 = document["wheel"]["sha256"].text()};
  manifest.tests = TestHistory::read(document["test_runs"], document["tests"]);
  manifest.outdated_by = document["outdated_by"].text();
  return manifest;
}

std::string Manifest::text() const {
  Value all = Value::table({{"schema", manifest_schema}, {"wheelsmith", tool_version()}, {"wheel", Value()}});
  for (const auto& [key, value] : document_.fields()) all.set(key, value);
  all.set("wheel", Value::table({{"file", wheel.file}, {"sha256", wheel.sha256}}));
  all.erase("outdated_by");
  if (!outdated_by.empty()) all.set("outdated_by", outdated_by);
  all.set("tests", tests.summaries_json());
  all.set("test_runs", tests.runs_json());
  return to_json(without_credentials(all));
}

Manifest::Cell Manifest::cell() const { return cell_from(document_["cell"]); }

Manifest::Cell Manifest::compiled_as() const {
  return cell_from(document_[is_slimmed() ? "compiled_as" : "cell"]);
}

const Value& Manifest::latest(std::string_view key) const {
  const Value* step = &document_["parent"];
  while (!step->is_null() && (*step)[key].is_null()) step = &(*step)["parent"];
  return (*step)[key];
}

std::string Manifest::tool_version_of(std::string_view name) const {
  for (const Value& tool : document_["made_from"]["tools"].items()) {
    if (tool["name"].text() == name) return tool["version"].text();
  }
  return "";
}

Strings Manifest::ancestors() const {
  Strings files;
  for (const Value* step = &document_["parent"]; !step->is_null(); step = &(*step)["parent"])
    files.push_back((*step)["file"].text());
  return files;
}

bool Manifest::has_recipe(const Value& resolved) const {
  return to_json(recipe()) == to_json(without_credentials(resolved));
}

void Manifest::describe_build(Wheel built, const BuildRecord& record) {
  wheel = std::move(built);
  outdated_by.clear();
  tests.keep_passes_only_of(wheel.sha256);
  document_ = Value::table({{"cell", record.cell},
                            {"pythons", record.pythons},
                            {"recipe", record.recipe},
                            {"made_from", record.made_from},
                            {"build_inputs", record.inputs},
                            {"stand_in_rocm", record.is_on_stand_in},
                            {"warnings", record.warnings},
                            {"bundled", record.bundled},
                            {"audit", record.audit}});
  if (!record.served_against.empty()) document_.set("served_against", record.served_against);
  if (!record.compiled_as.is_null()) document_.set("compiled_as", record.compiled_as);
  if (!record.parent.is_null()) document_.set("parent", record.parent);
}

void Manifest::describe_derived(Wheel derived, const Manifest& parent, const Derivation& derivation,
                                const Value& changes_to_cell) {
  const Wheel& parent_wheel = derivation.parents.front();
  wheel = std::move(derived);
  outdated_by = parent.outdated_by;
  if (!parent.sources().parts.empty() && !parent.wheel.sha256.empty() &&
      parent.wheel.sha256 != parent_wheel.sha256)
    outdated_by = "it was made from a wheel whose manifest is for other bytes";
  // A pass holds only for the same code. A failure stays until the wheel is tested again.
  tests.keep_passes_only_of(wheel.sha256);
  tests.merge(parent.tests.carried_over(parent_wheel.sha256, wheel.sha256, derivation.only_metadata_changed));
  Value lineage = derivation.json();
  if (!parent.document_["parent"].is_null()) lineage.set("parent", parent.document_["parent"]);
  document_ = parent.document_;
  Value made_by = document_["cell"];
  if (!changes_to_cell.is_null() && !parent.is_slimmed() && !made_by.is_null())
    document_.set("compiled_as", made_by);
  if (!changes_to_cell.is_null() && made_by.is_null()) made_by = Value::table({});
  if (!made_by.is_null()) {
    for (const auto& [key, value] : changes_to_cell.fields()) made_by.set(key, value);
    made_by.set("version", pep::WheelName::parse(wheel.file).version_text);
    document_.set("cell", made_by);
  }
  for (const char* key : {"wheelsmith", "audit"}) document_.erase(key);
  document_.set("parent", lineage);
}

void Manifest::record(const fs::path& path, const TestRun& run) {
  if (wheel.file.empty()) wheel = {.file = path.filename(), .sha256 = run.sha256};
  if (!find_by(tests.runs(), &TestRun::id, run.id)) tests.add(run);
}

fs::path manifest_path(const fs::path& wheel) { return wheel.native() + ".manifest.json"; }

Manifest read_manifest(const fs::path& wheel) {
  const fs::path file = manifest_path(wheel);
  return sys::is_file(file) ? Manifest::parse(sys::read_file(file), file) : Manifest();
}

void update_manifest(const fs::path& wheel, const std::function<void(Manifest&)>& edit,
                     const sys::File* new_wheel) {
  const sys::TransientLock lock(wheel.parent_path() / fmt(".{}.lock", wheel.filename()));
  Manifest manifest = read_manifest(wheel);
  edit(manifest);
  sys::File text = sys::File::scratch(wheel.parent_path());
  text.append(manifest.text());
  // In this order, a kill may leave a manifest without a wheel, but never a wheel that is taken for another.
  if (new_wheel) sys::remove_tree(wheel);
  text.publish(manifest_path(wheel));
  if (new_wheel) new_wheel->publish(wheel);
}

}  // namespace wheelsmith::store
