#include "recipe/schema.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/requirement.hpp"
#include "recipe/condition.hpp"

namespace wheelsmith::recipe {
namespace {

// NOLINTBEGIN(modernize-use-designated-initializers): this reads best as a table.
constexpr auto keys = std::to_array<Key>({
    {"", "schema", Type::Count},
    {"", "extends", Type::Text},
    {"", "replace", Type::Selection},
    {"", "project", Type::Table},
    {"", "variant", Type::Tables},
    {"", "override", Type::Tables},
    {"override", "when", Type::Condition},
    {"override", "replace", Type::Selection},

    // What may stand both at the top and in an override.
    {"settings", "vars", Type::Map},
    {"settings", "matrix", Type::Table},
    {"settings", "source", Type::Table},
    {"settings", "extra_source", Type::Tables},
    {"settings", "patch", Type::Tables},
    {"settings", "dependency", Type::Tables},
    {"settings", "indexes", Type::Table},
    {"settings", "env", Type::Map},
    {"settings", "build", Type::Table},
    {"settings", "rocm", Type::Table},
    {"settings", "repair", Type::Table},
    {"settings", "output", Type::Table},
    {"settings", "audit", Type::Table},
    {"settings", "workflow", Type::Table},
    {"settings", "test", Type::Table},
    {"settings", "nightly", Type::Table},
    {"settings", "publish", Type::Table},
    {"settings", "slurm", Type::Table},

    {"project", "name", Type::Text},
    {"project", "version", Type::Text},
    {"project", "version_file", Type::Path},

    {"variant", "name", Type::Text},
    {"variant", "family", Type::Choice, "cuda rocm cpu"},
    {"variant", "toolkit", Type::Text},
    {"variant", "machine", Type::Text},
    {"variant", "targets", Type::Selection},
    {"variant", "local_version", Type::Text},
    {"variant", "channel", Type::Text},
    {"variant", "project", Type::Text},
    {"variant", "default", Type::Flag},
    {"variant", "indexes", Type::Table},

    {"indexes", "main", Type::Location},
    {"indexes", "extra", Type::Locations},
    {"indexes", "find_links", Type::Locations},
    {"indexes", "base", Type::LocationMap},

    {"matrix", "python", Type::Selection},
    {"matrix", "against", Type::Axes},
    {"matrix", "stable_abi", Type::Selection},
    {"matrix", "skip", Type::Flag},
    {"matrix", "optional", Type::Flag},
    {"nightly", "version", Type::Text},
    {"nightly", "local_version", Type::Text},
    {"nightly", "follow_source", Type::Flag},
    {"publish", "require_tests", Type::Flag},
    {"publish", "allow_no_gpu", Type::Flag},
    {"publish", "indexes", Type::Texts},
    {"publish", "require_attestations", Type::Flag},
    {"workflow", "shards", Type::Count},
    {"slurm", "partition", Type::Text},
    {"slurm", "account", Type::Text},
    {"slurm", "time", Type::Text},
    {"slurm", "cpus", Type::Count},
    {"slurm", "memory", Type::Size},
    {"slurm", "gpus", Type::Text},
    {"slurm", "options", Type::Texts},
    {"slurm", "shards", Type::Count},

    // What the main source and the extra ones share.
    {"origin", "path", Type::Path},
    {"origin", "exclude", Type::Texts},
    {"origin", "git", Type::Text},
    {"origin", "commit", Type::Text},
    {"origin", "tag", Type::Text},
    {"origin", "branch", Type::Text},
    {"origin", "url", Type::Selection},
    {"origin", "sdist", Type::Text},
    {"origin", "debian", Type::Text},
    {"origin", "sha256", Type::Sha256},
    {"origin", "file_name", Type::Text},
    {"source", "version_file", Type::InnerPath},
    {"source", "subdirectory", Type::InnerPath},
    {"extra_source", "into", Type::InnerPath},
    {"extra_source", "unpack", Type::Flag},
    {"extra_source", "when", Type::Condition},

    {"patch", "file", Type::Path},
    {"patch", "sha256", Type::Sha256},
    {"patch", "strip", Type::Count},
    {"patch", "when", Type::Condition},

    {"dependency", "name", Type::Text},
    {"dependency", "version", Type::Text},
    {"dependency", "provider", Type::Choice, "conda-forge wheel archive system"},
    {"dependency", "variable", Type::Variable},
    {"dependency", "url", Type::Selection},
    {"dependency", "sha256", Type::Sha256},
    {"dependency", "prefix", Type::Path},
    {"dependency", "subdirectory", Type::InnerPath},
    {"dependency", "when", Type::Condition},

    {"build", "requires", Type::Requirements},
    {"build", "abi", Type::Choice, "abi3 none"},
    {"build", "compiler", Type::Text},
    {"build", "cpu_level", Type::Text},
    {"build", "cross", Type::Flag},
    {"build", "cut_targets", Type::Flag},
    {"build", "prebuilt", Type::Texts},
    {"build", "timeout", Type::Count},
    {"build", "memory_per_job", Type::Size},
    {"build", "steps", Type::Texts},
    {"build", "network", Type::Flag},
    {"build", "pass_env", Type::Texts},
    {"build", "toolkit_packages", Type::Texts},
    {"build", "config_settings", Type::Map},

    {"rocm", "source", Type::Choice, "auto system sdk stand-in"},
    {"rocm", "version", Type::Text},
    {"rocm", "index", Type::Text},
    {"rocm", "tarball", Type::Selection},
    {"rocm", "sha256", Type::Sha256},
    {"rocm", "components", Type::Texts},
    {"rocm", "allow_old_runtime", Type::Flag},

    {"repair", "platform", Type::Text},
    {"repair", "folder", Type::InnerPath},
    {"repair", "exclude", Type::Texts},
    {"repair", "from_dependencies", Type::Texts},
    {"repair", "bundle_host", Type::Texts},
    {"repair", "library_paths", Type::Texts},
    {"repair", "runtimes", Type::Map},
    {"repair", "requires", Type::Requirements},
    {"repair", "plug_ins", Type::Texts},
    {"repair", "keep_names", Type::Texts},
    {"repair", "keep_rpath", Type::Texts},
    {"repair", "strip", Type::Flag},
    {"repair", "clear_executable_stack", Type::Flag},
    {"repair", "hide_libstdcxx", Type::Flag},
    {"repair", "fold_copies", Type::Flag},
    {"repair", "edit_vendor_libraries", Type::Flag},
    {"repair", "allow_undefined", Type::Texts},
    {"repair", "data", Type::Tables},
    {"repair.data", "from", Type::Text},
    {"repair.data", "into", Type::InnerPath},
    {"repair.data", "by_target", Type::Flag},
    {"repair.data", "when", Type::Condition},

    {"output", "slim", Type::Selection},
    {"output", "split", Type::Flag},
    {"output", "variants", Type::Flag},
    {"output", "sdist", Type::Flag},

    {"audit", "external", Type::Texts},
    {"audit", "select", Type::Texts},
    {"audit", "ignore", Type::Texts},
    {"audit", "strict", Type::Flag},
    {"audit", "index", Type::Text},
    {"audit", "max_size", Type::Size},
    {"audit", "exports", Type::Tables},
    {"audit.exports", "path", Type::Text},
    {"audit.exports", "required", Type::Texts},
    {"audit.exports", "forbidden", Type::Texts},
    {"audit.exports", "when", Type::Condition},
    {"audit", "waiver", Type::Tables},
    {"audit.waiver", "check", Type::Text},
    {"audit.waiver", "path", Type::Texts},
    {"audit.waiver", "about", Type::Texts},
    {"audit.waiver", "severity", Type::Choice, "note warning error"},
    {"audit.waiver", "reason", Type::Text},
    {"audit.waiver", "when", Type::Condition},

    {"test", "imports", Type::Texts},
    {"test", "import_requires", Type::Requirements},
    {"test", "requires", Type::Requirements},
    {"test", "extras", Type::Texts},
    {"test", "suite", Type::InnerPath},
    {"test", "packages", Type::Texts},
    {"test", "driver", Type::Text},
    {"test", "env", Type::Map},
    {"test", "skips", Type::Paths},
    {"test", "needs_gpu", Type::Texts},
    {"test", "gpu_markers", Type::Texts},
    {"test", "gpu_reasons", Type::Texts},
    {"test", "no_gpu_reasons", Type::Texts},
    {"test", "no_gpu_errors", Type::Texts},
    {"test", "require_gpu", Type::Flag},
    {"test", "oldest_glibc", Type::Flag},
    {"test", "driver_stub", Type::Flag},
    {"test", "mock_gpu", Type::Flag},
    {"test", "max_failures", Type::Count},
    {"test", "reruns", Type::Count},
    {"test", "timeout", Type::Count},
    {"test", "test_timeout", Type::Count},
    {"test", "smoke", Type::Tables},
    {"test.smoke", "name", Type::Text},
    {"test.smoke", "run", Type::Text},
    {"test.smoke", "python", Type::Text},
    {"test.smoke", "script", Type::Path},
    {"test.smoke", "extension", Type::Path},
    {"test.smoke", "include", Type::Texts},
    {"test.smoke", "libraries", Type::Texts},
    {"test.smoke", "flags", Type::Texts},
    {"test.smoke", "fails_with", Type::Text},
    {"test.smoke", "needs_gpu", Type::Flag},
    {"test.smoke", "mock_gpu", Type::Flag},
    {"test.smoke", "when", Type::Condition},
});
// NOLINTEND(modernize-use-designated-initializers)

bool belongs(const Key& key, std::string_view table) {
  if (key.table == "settings") return table.empty() || table == "override";
  if (key.table == "origin") return table == "source" || table == "extra_source";
  return key.table == table;
}

void check_variable_name(std::string_view name, const Value& where) {
  if (name.empty() || is_digit(name[0]) || !std::ranges::all_of(name, is_word_character)) {
    where.refuse(fmt("'{}' cannot be the name of a variable", name));
  }
}

void check_text(const Key& key, const Value& value) {
  const std::string text = value.text();
  if (text.contains("{{")) return;  // Checked again once the variables are filled in.
  if (key.type == Type::Choice && !contains(words(key.choices), text)) {
    value.refuse(fmt("'{}' is no {}; {}", text, key.name, suggest(text, words(key.choices))));
  }
  if (key.type == Type::Sha256 && (text.size() != 64 || !is_hexadecimal(text))) {
    value.refuse(
        "a SHA-256 is 64 hexadecimal digits, as sha256sum prints it; leave the key out, and `wheelsmith "
        "checksums --fill` writes it");
  }
  if (key.type == Type::InnerPath && (text.starts_with('/') || contains(split(text, '/'), ".."))) {
    value.refuse(fmt("'{}' must be a relative path without '..'", key.name));
  }
  if (key.type == Type::Variable) check_variable_name(text, value);
}

void check_requirements(const Value& list) {
  for (const std::string& text : list.texts()) {
    try {
      if (!text.contains("{{")) pep::Requirement::parse(text);
    } catch (const Error& error) {
      list.refuse(fmt("'{}' is not a requirement: {}", text, error.what()));
    }
  }
}

void check_map(const Key& key, const Value& map) {
  for (const auto& [name, item] : map.fields()) {
    if (key.name != "config_settings") {
      check_variable_name(name, item);
      const std::string text = item.text();
      if (key.table == "settings" && key.name == "env" && text.contains("${") &&
          text.find('}', text.rfind("${")) == std::string::npos)
        item.refuse("a '${' is never closed");
    } else if (item.kind() == Value::Kind::Table) {
      item.refuse(fmt("put a setting's whole name in quotes, dots included: \"{}.NAME\" = ...", name));
    } else {
      item.texts();
    }
  }
}

void check_table(const Value& table, std::string_view name);

void check_value(const Key& key, const Value& value) {
  switch (key.type) {
    case Type::Flag: value.flag(); return;
    case Type::Count:
      if (value.integer() < 0) value.refuse(fmt("'{}' cannot be negative", key.name));
      return;
    case Type::Size: value.byte_size(); return;
    case Type::Texts:
    case Type::Paths:
    case Type::Locations:
    case Type::Selection: value.texts(); return;
    case Type::Requirements: check_requirements(value); return;
    case Type::Map: check_map(key, value); return;
    case Type::LocationMap:
      for (const Field& field : value.fields()) field.value.text();
      return;
    case Type::Axes: read_axes(value); return;
    case Type::Table: check_table(value, key.inner_table()); return;
    case Type::Tables:
      if (value.kind() == Value::Kind::Table)
        value.refuse(fmt("this is a list of tables; write [[{}]]", key.inner_table()));
      for (const Value& item : value.items()) check_table(item, key.inner_table());
      return;
    case Type::Condition: check_condition(value); return;
    default: check_text(key, value);
  }
}

void check_table(const Value& table, std::string_view name) {
  const Strings valid = mapped(keys_of(name), [](const Key* key) { return std::string(key->name); });
  for (const auto& [key, value] : table.fields()) {
    if (name == "matrix" && !contains(valid, key) && did_you_mean(key, valid).empty())
      value.refuse(
          fmt("unknown key '{0}'; to build against versions of {0}, list them under [matrix.against]", key));
  }
  table.allow_only(valid);
  for (const auto& [key, value] : table.fields()) check_value(*find_key(name, key), value);
}

}  // namespace

std::string Key::inner_table() const {
  return table.empty() || table == "settings" || table == "variant" ? std::string(name)
                                                                    : fmt("{}.{}", table, name);
}

const Key* find_key(std::string_view table, std::string_view name) {
  return find_by(keys, [&](const Key& key) { return key.name == name && belongs(key, table); }, true);
}

std::vector<const Key*> keys_of(std::string_view table) {
  std::vector<const Key*> found;
  for (const Key& key : keys) {
    if (belongs(key, table)) found.push_back(&key);
  }
  return found;
}

void check_against_schema(const Value& document) {
  document.require_schema(1);
  check_table(document, "");
  for (const Value& override : document["override"].items()) {
    for (const char* key : {"against", "stable_abi"}) {
      if (const Value& value = override["matrix"][key]; !value.is_null())
        value.refuse(fmt("matrix.{} cannot be overridden; leave cells out with matrix.skip instead", key));
    }
  }
}

}  // namespace wheelsmith::recipe
