#include "importers/easyconfig_import.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "importers/easyconfig.hpp"
#include "importers/python_data.hpp"
#include "pep/name.hpp"
#include "pep/python.hpp"
#include "pep/version.hpp"
#include "recipe/cell.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::importers {
namespace {

using Kind = Value::Kind;

/// Empty unless it is a string whose templates are all known.
std::string text_of(const Value& value) {
  return value.kind() == Kind::Text && !value.text().contains("%(") ? value.text() : "";
}

Value::List list_of(const Value& value) {
  return value.kind() == Kind::List ? value.items() : Value::List{value};
}

/// As EasyBuild names the variable that holds a module's prefix.
std::string root_variable(const std::string& name) {
  return "EBROOT" + replace_all(replace_all(replace_all(upper(name), "-", "MIN"), "+", "PLUS"), ".", "");
}

/// Makes the recipe for one machine.
class Converter {
 public:
  Converter(const fs::path& file, const fs::path& python, const fs::path& folder, const std::string& machine,
            const policy::Config& config, Strings& left_out)
      : easyconfig_(file, python, machine, config),
        settings_(easyconfig_.settings()),
        patch_folder_(sys::normal(file).parent_path().lexically_relative(sys::normal(folder))),
        machine_(machine),
        config_(&config),
        left_out_(&left_out) {}

  Value convert() && {
    Value project = Value::table({});
    if (pep::is_valid_name(settings_["name"].text())) project.set("name", settings_["name"]);
    if (pep::Version::parse(settings_["version"].text())) project.set("version", settings_["version"]);
    for (const char* key : {"name", "version"}) {
      if (project[key].is_null()) leave_out(settings_[key], fmt("the {}, which no wheel can have", key));
    }
    recipe_.set("project", project);
    checksums_ = entries("checksums");
    for (const Value& source : entries("sources")) add_source(source);
    if (!easyconfig_.has("sources")) leave_out(settings_["name"], "the source, since it names none");
    for (const Value& patch : entries("patches")) add_patch(patch);
    for (const char* key : {"builddependencies", "dependencies"}) {
      for (const Value& dependency : entries(key)) add_dependency(dependency);
    }
    for (const Value& extension : entries("exts_list"))
      leave_out(extension, "the extension " + text_of(item_of(list_of(extension), 0)));
    const Strings used = words("name version github_account source_urls cuda_compute_capabilities");
    for (const auto& [key, value] : settings_.fields()) {
      if (!contains(used, key) && !contains(listed_, key)) leave_out(value, "the setting " + key);
    }
    return std::move(recipe_);
  }

 private:
  void leave_out(const Value& where, const std::string& what) {
    const Place& place = (where.place().file.empty() ? settings_["name"] : where).place();
    add_unique(*left_out_, fmt("{}:{}: {}", place.file, place.line, what));
  }

  Value::List entries(const std::string& key) {
    listed_.push_back(key);
    if (!settings_[key].is_null()) return list_of(settings_[key]);
    if (easyconfig_.has(key)) leave_out(settings_[key], key + ", which only running the file could tell");
    return {};
  }

  void add(std::string_view key, const Value& entry) {
    Value::List all = recipe_[key].items();
    all.push_back(entry);
    recipe_.set(key, all);
  }

  /// Checksums stand in the order of the sources and then the patches, or under their files' names.
  void add_checksum(Value& entry, const std::string& file, size_t position, const Value& where) {
    Value found = item_of(checksums_, position);
    for (const Value& checksum : checksums_) {
      if (!item_of(checksum, file).is_null()) found = item_of(checksum, file);
    }
    Strings hashes = mapped(list_of(found), text_of);
    std::erase_if(hashes, [](const std::string& hash) { return hash.size() != 64 || !is_hexadecimal(hash); });
    if (hashes.size() > 1) leave_out(found, fmt("all but the first checksum of {}", file));
    if (hashes.empty())
      leave_out(where, fmt("a SHA-256 for {}; `wheelsmith checksums --fill` writes it", file));
    if (!hashes.empty()) entry.set("sha256", hashes.front());
  }

  static Value git_origin(const Value& git) {
    const std::string name = text_of(item_of(git, "repo_name"));
    for (const char* key : {"commit", "tag"}) {
      if (!name.empty() && !text_of(item_of(git, "url")).empty() && !text_of(item_of(git, key)).empty())
        return Value::table({{"git", fmt("{}/{}.git", git["url"].text(), name)}, {key, git[key]}});
    }
    return {};
  }

  Value download_origin(const Value& source, const std::string& file) const {
    const Value own = item_of(source, "source_urls");
    const Value renamed = item_of(source, "download_filename");
    const std::string remote = renamed.is_null() ? file : text_of(renamed);
    if (remote.empty()) return {};
    Strings urls = remote.contains("://") ? Strings{remote} : Strings();
    // Python packages come from the index unless they say otherwise.
    const bool names_none = own.is_null() && !easyconfig_.has("source_urls");
    bool is_on_index = names_none && text_of(settings_["easyblock"]).contains("Python");
    for (const Value& start : list_of(own.is_null() ? settings_["source_urls"] : own)) {
      const std::string url = text_of(start);
      is_on_index = is_on_index || url == "sdist:";
      if (url.contains("://")) urls.push_back(fmt("{}{}{}", url, url.ends_with('/') ? "" : "/", remote));
    }
    if (!urls.empty()) {
      Value origin = Value::table({{"url", urls}});
      if (remote != file) origin.set("file_name", base_name(file));
      return origin;
    }
    const size_t dash = remote.rfind('-');
    if (!is_on_index || !remote.ends_with(".tar.gz") || dash == std::string::npos) return {};
    const std::string version = replace_all(remote.substr(dash + 1), ".tar.gz", "");
    if (!pep::is_valid_name(remote.substr(0, dash)) || !pep::Version::parse(version)) return {};
    return Value::table({{"sdist", fmt("{}=={}", remote.substr(0, dash), version)}});
  }

  /// EasyBuild unpacks each source beside the first, and a recipe inside it.
  void place_extra(Value& entry, const Value& source, const std::string& file) {
    const Value command = item_of(source, "extract_cmd");
    const Strings copy = words(command.kind() == Kind::Text ? command.text() : "");
    std::string inner;
    if (copy.size() == 3 && copy[0] == "cp" &&
        matches_any({"%(start_dir)s/*", "%(builddir)s/*/*"}, copy[2])) {
      inner = split_once(copy[2], "/").second;
      if (copy[2].starts_with("%(builddir)s")) inner = std::string(split_once(inner, "/").second);
    }
    if (!inner.empty() && !inner.contains("..") && !inner.contains("%(")) {
      entry.set("into", folder_of(inner));
      if (!inner.ends_with('/')) entry.set("file_name", base_name(inner));
      entry.set("unpack", false);
      return;
    }
    const bool is_archive = matches_any({"*.tar", "*.tar.*", "*.tgz", "*.zip"}, file);
    const std::string_view name = base_name(file);
    const std::string_view into = name.substr(0, name.contains(".tar") ? name.find(".tar") : name.rfind('.'));
    entry.set("into", is_archive ? into : "");
    if (!is_archive) entry.set("unpack", false);
    leave_out(source, fmt("the place of {}, which goes inside the main source", file));
  }

  void add_source(const Value& source) {
    const size_t position = files_++;
    const std::string file = text_of(source.kind() == Kind::Table ? source["filename"] : source);
    const Value git = item_of(source, "git_config");
    Value entry = git.is_null() ? download_origin(source, file) : git_origin(git);
    if (entry.is_null()) {
      leave_out(source, fmt("the source {}, for want of an address", file.empty() ? "there" : file));
      return;
    }
    if (git.is_null()) add_checksum(entry, file, position, source);
    if (position == 0) {
      if (!item_of(source, "extract_cmd").is_null()) leave_out(source, "the extract_cmd of " + file);
      recipe_.set("source", entry);
    } else {
      place_extra(entry, source, file);
      add("extra_source", entry);
    }
  }

  void add_patch(const Value& patch) {
    const size_t position = files_++;
    const bool is_table = patch.kind() == Kind::Table;
    const std::string file = text_of(is_table ? patch["name"] : item_of(list_of(patch), 0));
    const Value level = is_table ? patch["level"] : item_of(list_of(patch), 1);
    if (!matches_any({"*.patch", "*.diff"}, file) || level.kind() == Kind::Text ||
        !item_of(patch, "sourcepath").is_null()) {
      leave_out(patch,
                fmt("{}, which is not a plain patch of the main source", file.empty() ? "a file" : file));
      return;
    }
    Value entry = Value::table({{"file", (patch_folder_ / file).lexically_normal().native()}});
    add_checksum(entry, file, position, patch);
    if (level.kind() == Kind::Integer) entry.set("strip", level);
    if (!item_of(patch, "opts").is_null()) leave_out(patch, "the opts of " + file);
    add("patch", entry);
  }

  void add_dependency(const Value& dependency) {
    const std::string name = text_of(item_of(list_of(dependency), 0));
    Value choice = item_of(list_of(dependency), 1);
    if (choice.kind() == Kind::Table) {
      const Field* own =
          find_by(choice.fields(), &Field::key, "arch=" + replace_all(machine_, "aarch", "AArch"));
      choice = Value(own ? own->value : choice["arch=*"]);
    }
    if (choice.kind() == Kind::Flag) return;  // Not for this machine.
    const std::string version = text_of(choice);
    if (name.empty() || version.empty() || !is_digit(version[0])) {
      leave_out(dependency, fmt("the dependency {}, for want of a version", name.empty() ? "there" : name));
      return;
    }
    if (contains(dependencies_, name)) return;
    dependencies_.push_back(name);
    Strings series = split(version, '.');
    series.resize(std::min<size_t>(series.size(), 2));
    if (name == "Python") {
      if (pep::Python::parse(join(series, ".")))
        recipe_.set("matrix", Value::table({{"python", Strings{join(series, ".")}}}));
      else
        leave_out(dependency, "Python " + version);
    } else if (name == "CUDA") {
      add_cuda_variant(series);
    } else {
      add("dependency", Value::table({{"name", name},
                                      {"version", version},
                                      {"provider", "system"},
                                      {"variable", root_variable(name)}}));
    }
  }

  void add_cuda_variant(const Strings& series) {
    Strings targets = mapped(entries("cuda_compute_capabilities"), text_of);
    if (targets.empty()) {
      leave_out({}, "the GPU targets, which are a site's choice; the variants have a guess");
      targets = config_->toml("easybuild.toml")["targets"][series.front()].texts();
    }
    if (targets.empty()) {
      leave_out({}, "CUDA " + join(series, "."));
      return;
    }
    add("variant", Value::table({{"name", fmt("cu{}-{}", join(series, ""), machine_)},
                                 {"toolkit", join(series, ".")},
                                 {"machine", machine_},
                                 {"targets", targets},
                                 {"local_version", "cu" + join(series, "")}}));
  }

  Easyconfig easyconfig_;
  const Value& settings_;
  fs::path patch_folder_;
  std::string machine_;
  const policy::Config* config_;
  Strings* left_out_;
  Value recipe_;
  Value::List checksums_;
  Strings listed_;
  Strings dependencies_;
  size_t files_ = 0;
};

Value only_on(const std::string& machine, Value entry) {
  entry.set("when", Value::table({{"machine", machine}}));
  return entry;
}

/// Keeps the order of each list. An entry that only one of them has gets a condition.
Value::List interleaved(const Value::List& first, const Value::List& second) {
  const Strings in_second = mapped(second, to_json_line);
  Value::List all;
  size_t next = 0;
  for (const Value& entry : first) {
    const auto twin = std::find(in_second.begin() + static_cast<std::ptrdiff_t>(next), in_second.end(),
                                to_json_line(entry));
    if (twin == in_second.end()) {
      all.push_back(only_on(recipe::machines()[0], entry));
      continue;
    }
    for (; in_second[next] != *twin; ++next) all.push_back(only_on(recipe::machines()[1], second[next]));
    all.push_back(second[next++]);
  }
  for (; next < second.size(); ++next) all.push_back(only_on(recipe::machines()[1], second[next]));
  return all;
}

}  // namespace

ImportedRecipe import_easyconfig(const fs::path& file, const fs::path& python, const fs::path& folder,
                                 const policy::Config& config) {
  ImportedRecipe result = {.document = Value::table({{"schema", 1}})};
  const std::vector<Value> recipes = mapped(recipe::machines(), [&](const std::string& machine) {
    return Converter(file, python, folder, machine, config, result.left_out).convert();
  });
  const auto set = [&](std::string_view key, const Value::List& entries) {
    if (!entries.empty()) result.document.set(key, entries);
  };
  Value override;
  for (const char* key : {"project", "source", "matrix"}) {
    if (!recipes[0][key].is_null()) result.document.set(key, recipes[0][key]);
    if (key != std::string_view("project") && !recipes[1][key].is_null() &&
        to_json(recipes[0][key]) != to_json(recipes[1][key]))
      override.set(key, recipes[1][key]);
  }
  Value::List variants = recipes[0]["variant"].items();
  append(variants, recipes[1]["variant"].items());
  if (variants.empty() && to_json(recipes[0]) != to_json(recipes[1]))
    variants = mapped(recipe::machines(), [](const std::string& machine) {
      return Value::table({{"name", "cpu-" + machine}, {"machine", machine}});
    });
  set("variant", variants);
  for (const char* key : {"extra_source", "patch", "dependency"})
    set(key, interleaved(recipes[0][key].items(), recipes[1][key].items()));
  if (!override.is_null()) set("override", {only_on(recipe::machines()[1], override)});
  return result;
}

}  // namespace wheelsmith::importers
