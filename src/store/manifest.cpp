#include "store/manifest.hpp"

#include "base/about.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "store/record_mapping.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::store {
namespace {

constexpr int manifest_schema = 2;

/// "--index https://me:secret@host/simple?token=secret -q" becomes "--index https://host/simple -q".
std::string text_without_credentials(std::string text) {
  for (size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at)) {
    at += 3;
    const std::string host = text.substr(at, text.find_first_of("/ \n", at) - at);
    text.erase(at, host.rfind('@') + 1);
    const size_t end = std::min(text.find_first_of(" \t\n\"", at), text.size());
    if (const size_t query = text.find('?', at); query < end) text.erase(query, end - query);
  }
  return text;
}

Value only(const Value& table, const Strings& keys) {
  Value chosen = Value::table({});
  for (const std::string& key : keys) {
    if (!table[key].is_null()) chosen.set(key, table[key]);
  }
  return chosen;
}

}  // namespace

Value without_credentials(const Value& value) {
  if (value.kind() == Value::Kind::Text) return text_without_credentials(value.text());
  if (value.kind() == Value::Kind::List) return mapped(value.items(), without_credentials);
  if (value.kind() != Value::Kind::Table) return value;
  return Value::table(mapped(value.fields(), [](const Field& field) {
    return Field{.key = text_without_credentials(field.key), .value = without_credentials(field.value)};
  }));
}

Manifest Manifest::parse(const std::string& text, const std::string& file) {
  const Value document = parse_json(text, file);
  document.require_schema(manifest_schema);
  Manifest manifest =
      document["schema"].integer(1) == 1 ? from_schema_1(document) : from_value<Manifest>(document);
  // These keep their place, so that an error in one names the file.
  manifest.recipe = document["recipe"];
  manifest.lock = document["lock"];
  return manifest;
}

std::string Manifest::text() const {
  Value document = Value::table({{"schema", manifest_schema}, {"wheelsmith", tool_version()}});
  const Value fields = to_value(*this);
  for (const auto& [key, value] : fields.fields()) document.set(key, value);
  return to_json(without_credentials(document));
}

Manifest Manifest::published() const {
  Manifest chosen = {.wheel = wheel,
                     .cell = cell,
                     .channel = channel,
                     .user_indexes = user_indexes,
                     .recipe_pythons = recipe_pythons,
                     .recipe_id = recipe_id,
                     .must_pass = must_pass,
                     .standing = standing,
                     .made_from = made_from,
                     .lock = lock,
                     .stand_in_rocm = stand_in_rocm,
                     .parent = parent};
  if (!recipe.is_null()) {
    chosen.recipe = only(recipe, {"audit", "publish"});
    chosen.recipe.set("repair", only(recipe["repair"],
                                     {"platform", "exclude", "from_dependencies", "runtimes", "plug_ins"}));
  }
  for (Provenance::Source& source : chosen.made_from.sources) source.uncommitted.clear();
  for (const TestRun& run : test_runs) {
    if (run.sha256 == wheel.sha256) chosen.test_runs.push_back(run.published());
  }
  return chosen;
}

Strings Manifest::slimmed_for() const {
  for (const Derivation* step = parent.get(); step; step = step->parent.get()) {
    if (!step->targets.empty()) return step->targets;
  }
  return {};
}

std::string Manifest::shared_libraries() const {
  for (const Derivation* step = parent.get(); step; step = step->parent.get()) {
    if (!step->shared_libraries.empty()) return step->shared_libraries;
  }
  return "";
}

Strings Manifest::ancestors() const {
  Strings files;
  for (const Derivation* step = parent.get(); step; step = step->parent.get()) files.push_back(step->file);
  return files;
}

bool Manifest::has_recipe(const Value& resolved) const {
  return without_nulls(recipe) == without_nulls(without_credentials(resolved));
}

bool Manifest::plans(const std::string& environment) const {
  return find_by(must_pass, &TestEnvironment::fingerprint, environment) != nullptr;
}

bool Manifest::still_wants(const TestRun& run) const {
  // The recipe may have dropped the run's Python, which the wheel serves all the same.
  const auto has_changed = [&](const TestEnvironment& wanted) {
    return wanted.python == run.environment.python && wanted.against == run.environment.against &&
           wanted.fingerprint() != run.planned;
  };
  return run.planned.empty() || std::ranges::none_of(must_pass, has_changed);
}

TestRuns Manifest::open_failures(const std::string& sha256) const {
  TestRuns runs = unresolved(test_runs, sha256);
  std::erase_if(runs, [&](const TestRun& run) { return run.found_no_fault() || !still_wants(run); });
  return runs;
}

void Manifest::replace_with(Manifest other) {
  keep_passes_only_of(test_runs, other.wheel.sha256);
  // Another recipe is no change of this one, so the failures under this one must not lapse.
  for (TestRun& run : test_runs) {
    if (!recipe_id.empty() && recipe_id != other.recipe_id && !other.plans(run.planned)) run.planned.clear();
  }
  merge(test_runs, other.test_runs);
  other.test_runs = std::move(test_runs);
  *this = std::move(other);
}

Manifest Manifest::derived(WheelId child, Derivation derivation) const {
  Manifest manifest = *this;
  // A pass holds only for the same code. A failure stays until the wheel is tested again.
  manifest.test_runs =
      carried_over(test_runs, derivation.sha256, child.sha256, derivation.only_metadata_changed);
  // A manifest that is for other bytes shows that the wheel beside it is not the latest.
  if (is_built() && !wheel.sha256.empty() && wheel.sha256 != derivation.sha256)
    manifest.standing = Standing::Replaced;
  manifest.wheel = std::move(child);
  manifest.audit = Value();
  derivation.parent = parent;
  manifest.parent = std::make_shared<const Derivation>(std::move(derivation));
  return manifest;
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
