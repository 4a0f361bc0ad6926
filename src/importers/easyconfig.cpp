#include "importers/easyconfig.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "importers/python_data.hpp"
#include "pep/name.hpp"

namespace wheelsmith::importers {
namespace {

using Kind = Value::Kind;

Value constants_for(const std::string& machine, const Value& known) {
  Value constants = known["constants"];
  constants.set("ARCH", machine);
  for (const auto& [name, suffix] : known["suffixes"].fields()) {
    constants.set("SOURCE_" + name, "%(name)s-%(version)s." + suffix.text());
    constants.set("SOURCELOWER_" + name, "%(namelower)s-%(version)s." + suffix.text());
  }
  return constants;
}

}  // namespace

Easyconfig::Easyconfig(const fs::path& file, const fs::path& python, const std::string& machine,
                       const policy::Config& config) {
  const Value known = config.toml("easybuild.toml");
  const Value constants = constants_for(machine, known);
  const Value variables = PythonData::read(file, python, constants).variables;
  for (const auto& [key, value] : variables.fields()) {
    if (constants[key].is_null() && !matches_any({"local_*", "_*"}, key)) settings_.set(key, value);
  }
  if (settings_["name"].kind() != Kind::Text || settings_["version"].kind() != Kind::Text)
    fail("{}: it gives no name and version as quoted strings, as an easyconfig does", file);
  take_own_extension();
  learn_templates(machine);
  settings_ = filled_in(settings_);
  for (const Field& field : variables.fields()) {
    if (matches_any(known["descriptive"].texts(), field.key)) settings_.erase(field.key);
  }
}

void Easyconfig::take_own_extension() {
  if (has("sources") || settings_["exts_list"].kind() != Kind::List) return;
  Value::List others;
  const Value extensions = settings_["exts_list"];
  for (const Value& extension : extensions.items()) {
    const Value name = item_of(extension, 0);
    const bool is_own = name.kind() == Kind::Text && item_of(extension, 1).kind() == Kind::Text &&
                        pep::canonical_name(name.text()) == pep::canonical_name(settings_["name"].text());
    if (!is_own) {
      others.push_back(extension);
      continue;
    }
    settings_.set("name", name);
    settings_.set("version", item_of(extension, 1));
    settings_.set("source_tmpl", Value("%(name)s-%(version)s.tar.gz").placed(extension.place()));
    for (const Value& options : {settings_["exts_default_options"], item_of(extension, 2)}) {
      for (const Field& option : options.kind() == Kind::Table ? options.fields() : Value::Table())
        settings_.set(option.key, option.value);
    }
    if (!has("sources"))
      settings_.set("sources", Value(Value::List{settings_["source_tmpl"]}).placed(extension.place()));
    for (const char* used : {"source_tmpl", "exts_default_options"}) settings_.erase(used);
  }
  settings_.set("exts_list", Value(others).placed(extensions.place()));
}

void Easyconfig::learn_templates(const std::string& machine) {
  const std::string name = settings_["name"].text();
  Strings parts = split(settings_["version"].text(), '.');
  parts.resize(3);
  // Those that may hold other templates come first.
  for (const char* key : {"versionsuffix", "github_account", "version", "name"}) {
    if (settings_[key].kind() == Kind::Text) templates_.set(key, settings_[key]);
  }
  if (!has("github_account")) templates_.set("github_account", lower(name));
  for (const auto& [key, text] : {std::pair("namelower", lower(name)),
                                  {"nameletter", name.substr(0, 1)},
                                  {"nameletterlower", lower(name.substr(0, 1))},
                                  {"version_major", parts[0]},
                                  {"version_minor", parts[1]},
                                  {"version_patch", parts[2]},
                                  {"version_major_minor", parts[0] + "." + parts[1]},
                                  {"arch", machine}})
    templates_.set(key, text);
}

std::string Easyconfig::filled(std::string text) const {
  for (const auto& [key, value] : templates_.fields()) {
    if (text.size() < 4096) text = replace_all(text, fmt("%({})s", key), value.text().substr(0, 256));
  }
  return text;
}

Value Easyconfig::filled_in(const Value& value) const {
  Value result = value;
  if (value.kind() == Kind::Text) result = filled(value.text());
  if (value.kind() == Kind::List)
    result = mapped(value.items(), [this](const Value& item) { return filled_in(item); });
  if (value.kind() == Kind::Table)
    result = Value::table(mapped(value.fields(), [this](const Field& field) {
      return Field{.key = filled(field.key), .value = filled_in(field.value)};
    }));
  return std::move(result).placed(value.place());
}

}  // namespace wheelsmith::importers
