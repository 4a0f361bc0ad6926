#include "recipe/recipe.hpp"

#include "base/error.hpp"
#include "base/input_diagnostics.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "base/wording.hpp"
#include "pep/name.hpp"
#include "pep/version_file.hpp"
#include "recipe/merge.hpp"
#include "recipe/reading.hpp"
#include "recipe/schema.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::recipe {
namespace {

/// Finds and reads files, on disk or among those shipped in the binary.
class Files {
 public:
  Files(const policy::Config& config, fs::path shipped_root)
      : config_(&config), shipped_root_(std::move(shipped_root)) {}

  bool exists(const fs::path& path) const { return shipped_content(path) || sys::is_file(path); }
  std::string read(const fs::path& path) const {
    const auto content = shipped_content(path);
    return content ? std::string(*content) : sys::read_file(path);
  }

  fs::path locate(const std::string& name, const fs::path& from) const {
    fs::path path = (from / name).lexically_normal();
    if (!name.empty() && exists(path)) return path;
    for (const char* usual : {"wheelsmith.toml", "pyproject.toml", "setup.py"}) {
      if (exists(path / usual)) return path / usual;
    }
    if (name.empty())
      fail("there is no wheelsmith.toml or pyproject.toml here; name a recipe with -r, or try -r example");
    const Strings shipped = config_->names_in("recipes");
    if (contains(shipped, name)) {
      const fs::path own = config_->overrides() / "recipes" / (name + ".toml");
      return !config_->overrides().empty() && sys::is_file(own)
                 ? own
                 : shipped_root_ / "configs/recipes" / (name + ".toml");
    }
    if (sys::is_folder(path)) fail("{} has no wheelsmith.toml or pyproject.toml", path);
    fail("{} is neither a file nor a shipped recipe; {}", path, suggest(name, shipped));
  }

 private:
  std::optional<std::string_view> shipped_content(const fs::path& path) const {
    return find_shipped(sys::normal(path).lexically_relative(shipped_root_).native());
  }

  const policy::Config* config_;
  fs::path shipped_root_;
};

Value read_layer(const fs::path& file, const Files& files) {
  if (file.filename() == "setup.py") return Value::table({});
  const Value document = parse_toml(files.read(file), file);
  const Value& layer = file.filename() == "pyproject.toml" ? document["tool"]["wheelsmith"] : document;
  check_against_schema(layer);
  return layer;
}

void add_layers(const fs::path& file, const Files& files, Paths chain, Recipe& recipe) {
  chain.push_back(sys::normal(file));
  const Value layer = read_layer(file, files);
  if (const Value& extends = layer["extends"]; !extends.is_null()) {
    const fs::path parent =
        blaming(extends, [&] { return files.locate(extends.text(), file.parent_path()); });
    if (contains(chain, sys::normal(parent))) extends.refuse(fmt("{} ends up extending itself", parent));
    add_layers(parent, files, chain, recipe);
  } else {
    // Unless some layer says otherwise, the source is the folder of the recipe that extends nothing.
    const Value here = Value(".").placed({.file = file});
    recipe.layers.push_back(Value::table({{"source", Value::table({{"path", here}})}}));
  }

  recipe.files.push_back(file);
  recipe.layers.push_back(layer);
}

std::string read_version(const Value& project, const Value& pyproject, const Files& files) {
  const Value& version = project["version"].is_null() ? pyproject["version"] : project["version"];
  if (const Value& file = project["version_file"]; !file.is_null()) {
    if (!files.exists(file.text())) file.refuse(fmt("there is no file {}", file.text()));
    const auto found = pep::version_in_file(user_text(files.read(file.text()), file.text()));
    if (!found)
      file.refuse(fmt("{} holds neither a version alone nor a line such as version = \"1.0\"", file.text()));
    return found->text();
  }
  if (version.is_null()) return "";
  const auto parsed = pep::Version::parse(version.text());
  if (!parsed) version.refuse(fmt("'{}' is not a PEP 440 version", version.text()));
  return parsed->text();
}

void identify_project(Recipe& recipe, const Files& files) {
  const Value document = with_absolute_paths(recipe.unconditional());
  Value pyproject;
  if (const Value& source = document["source"]; !source["path"].is_null()) {
    const fs::path file = fs::path(source["path"].text()) / source["subdirectory"].text() / "pyproject.toml";
    if (files.exists(file)) pyproject = parse_toml(files.read(file), file)["project"];
  }
  const Value& name = document["project"]["name"].is_null() ? pyproject["name"] : document["project"]["name"];
  if (!name.is_null() && !pep::is_valid_name(name.text()))
    name.refuse(fmt("'{}' is not a valid project name", name.text()));
  recipe.project = name.text();
  recipe.version = read_version(document["project"], pyproject, files);
  recipe.requires_python = pyproject["requires-python"].text();
}

/// Drops the entries of lists whose `when` does not hold, and the `when` of the rest. It also drops the other
/// variants, since merging all of them for each cell would take quadratic time.
Value with_entries_that_hold(const Value& table, const ConditionContext& context) {
  Value result = Value::table({}).placed(table.place());
  for (const auto& [key, value] : table.fields()) {
    if (key == "when" || key == "override") continue;
    if (value.kind() != Value::Kind::List) {
      result.set(key, value.kind() == Value::Kind::Table ? with_entries_that_hold(value, context) : value);
      continue;
    }
    Value::List kept;
    for (const Value& entry : value.items()) {
      if (entry.kind() != Value::Kind::Table) {
        kept.push_back(entry);
      } else if (holds(entry["when"], context) &&
                 (key != "variant" || entry["name"].text() == context.variant.listed_as)) {
        kept.push_back(with_entries_that_hold(entry, context));
      }
    }
    result.set(key, Value(kept).placed(value.place()));
  }
  return result;
}

}  // namespace

Recipe Recipe::load(const std::string& name, const policy::Config& config, const fs::path& shipped_root) {
  const Files files(config, shipped_root);
  Recipe recipe = {.file = files.locate(name, ""), .layers = {config.toml("defaults.toml")}};
  check_against_schema(recipe.layers.front());
  add_layers(recipe.file, files, {}, recipe);
  identify_project(recipe, files);
  return recipe;
}

Value Recipe::unconditional() const {
  Value document;
  for (const Value& layer : layers) document = merge(document, layer);
  return document;
}

Value Recipe::under(const ConditionContext& context) const {
  Value document;
  for (const Value& layer : layers) {
    document = merge(document, with_entries_that_hold(layer, context));
    for (const Value& override : layer["override"].items()) {
      if (holds(override.at("when"), context))
        document = merge(document, with_entries_that_hold(override, context));
    }
  }
  const Value* listed = find_by(
      document["variant"].items(), [](const Value& variant) { return variant["name"].text(); },
      context.variant.listed_as);
  if (listed && !(*listed)["indexes"].is_null())
    document.set("indexes", merge(document["indexes"], (*listed)["indexes"], "indexes"));
  return document;
}

Value with_absolute_paths(const Value& table, std::string_view name) {
  const auto absolute = [](const Value& path) {
    return Value(sys::normal(fs::path(path.place().file).parent_path() / path.text()).native())
        .placed(path.place());
  };
  const auto located = [&](const Value& location) {
    return is_address(location.text()) ? location : absolute(location);
  };
  Value result = table;
  for (const auto& [key_name, value] : table.fields()) {
    const Key& key = *find_key(name, key_name);
    const auto recurse = [&](const Value& inner) { return with_absolute_paths(inner, key.inner_table()); };
    // git takes an address with no colon in it for a folder.
    if (key.type == Type::Path || (key_name == "git" && !value.text().contains(':'))) {
      result.set(key_name, absolute(value));
    } else if (key.type == Type::Paths) {
      result.set(key_name, mapped(value.items(), absolute));
    } else if (key.type == Type::Location) {
      result.set(key_name, located(value));
    } else if (key.type == Type::Locations) {
      result.set(key_name, Value(mapped(as_list(value), located)).placed(value.place()));
    } else if (key.type == Type::LocationMap) {
      result.set(key_name, Value::table(mapped(value.fields(), [&](const Field& field) {
                   return Field{.key = field.key, .value = located(field.value)};
                 })));
    } else if (key.type == Type::Table) {
      result.set(key_name, recurse(value));
    } else if (key.type == Type::Tables) {
      result.set(key_name, mapped(value.items(), recurse));
    }
  }
  return result;
}

}  // namespace wheelsmith::recipe
