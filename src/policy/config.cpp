#include "policy/config.hpp"

#include <set>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::policy {
namespace {

Value overlay(Value base, const Value& top) {
  if (base.kind() != Value::Kind::Table || top.kind() != Value::Kind::Table) return top;
  for (const auto& [key, value] : top.fields()) base.set(key, overlay(base[key], value));
  return base;
}

}  // namespace

Config::Config(fs::path overrides) : overrides_(std::move(overrides)) {
  if (!overrides_.empty() && !sys::is_folder(overrides_)) fail("--config-dir {}: no such folder", overrides_);
}

Value Config::toml(const std::string& name) const {
  Value document;
  if (const auto text = find_shipped("configs/" + name)) document = parse_toml(*text, "configs/" + name);
  if (const fs::path file = overrides_ / name; !overrides_.empty() && sys::is_file(file)) {
    document = overlay(document, parse_toml(sys::read_file(file), file));
  }
  document.require_schema(1);
  document.erase("schema");
  return document;
}

Strings Config::list(const std::string& name) const {
  std::string text(shipped("configs/" + name));
  if (const fs::path file = overrides_ / name; !overrides_.empty() && sys::is_file(file)) {
    text.append("\n").append(sys::read_text(file));
  }
  Strings items;
  for (const std::string_view line : lines(text)) {
    if (!trim(line).empty() && !line.starts_with('#')) items.emplace_back(trim(line));
  }
  return items;
}

Strings Config::files_in(const std::string& folder) const {
  std::set<std::string> names;
  for (const ShippedFile& file : shipped_files()) {
    if (matches(fmt("configs/{}/*.toml", folder), file.name))
      names.emplace(split_once(file.name, "/").second);
  }
  for (const fs::path& file :
       overrides_.empty() ? Paths() : sys::list_folder(overrides_ / folder, "*.toml")) {
    names.insert(fmt("{}/{}", folder, file.filename()));
  }
  return {names.begin(), names.end()};
}

Strings Config::names_in(const std::string& folder) const {
  return mapped(files_in(folder), [](const fs::path& file) { return file.stem().string(); });
}

std::string Config::fingerprint() const {
  std::set<std::string> marks;
  if (!overrides_.empty()) {
    for (const auto& entry : fs::recursive_directory_iterator(overrides_)) {
      if (entry.path().extension() != ".toml" && entry.path().extension() != ".txt") continue;
      marks.insert(fmt("{} {}", entry.path(), sys::sha256_of_file(entry.path())));
    }
  }
  return sys::fingerprint({marks.begin(), marks.end()});
}

}  // namespace wheelsmith::policy
