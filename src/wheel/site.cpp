#include "wheel/site.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace wheelsmith::wheel {
namespace {

constexpr std::string_view prefix = "<prefix>/";
constexpr std::string_view site_packages = "<prefix>/lib/python/site-packages/";

std::string tidy(std::string_view path) {
  // Normalising is slow, and few paths need it.
  std::string result = path.contains("/.") || path.contains("//") ? fs::path(path).lexically_normal().string()
                                                                  : std::string(path);
  if (result.ends_with('/')) result.pop_back();
  return result;
}

}  // namespace

bool is_data_folder(std::string_view name) { return name.ends_with(".data") && name.contains('-'); }

std::string installed_path(std::string_view member) {
  const auto [top, rest] = split_once(member, "/");
  if (!is_data_folder(top)) return tidy(std::string(site_packages).append(member));
  const auto [scheme, path] = split_once(rest, "/");
  if (scheme == "scripts") return tidy(fmt("{}bin/{}", prefix, path));
  if (scheme == "headers")
    return tidy(fmt("{}include/python/{}/{}", prefix, split_once(top, "-").first, path));
  return tidy(fmt("{}{}", scheme == "purelib" || scheme == "platlib" ? site_packages : prefix, path));
}

bool stays_installed(std::string_view entry, std::string_view file) {
  return elf::is_relative_to_origin(entry) && is_installed_path(tidy(elf::expand_origin(entry, file)) + "/");
}

bool is_installed_path(std::string_view path) { return path.starts_with(prefix); }

bool lands_in_site_packages(std::string_view member) {
  if (!member.contains("..") && !is_data_folder(split_once(member, "/").first) && member.size() > 2)
    return true;
  return installed_path(member).starts_with(site_packages);
}

std::string shown_path(std::string_view path) {
  const std::string result = tidy(path);
  if (result == site_packages.substr(0, site_packages.size() - 1)) return ".";
  return result.starts_with(site_packages) ? result.substr(site_packages.size()) : result;
}

std::string origin_entry(std::string_view file, std::string_view folder) {
  const std::string way = fs::path(tidy(folder)).lexically_relative(folder_of(file));
  return way == "." ? "$ORIGIN" : "$ORIGIN/" + way;
}

void Site::install(const Facts& facts) {
  for (const Member& member : facts.members) {
    if (!member.is_host_binary()) continue;
    const elf::Object object = {.path = installed_path(member.name), .elf = &*member.elf};
    if (!members_.emplace(object.path, Origin{.wheel = &facts, .member = &member}).second) continue;
    objects_.push_back(object);
    by_name_.emplace(base_name(object.path), object);
    if (!object.elf->soname.empty() && object.elf->soname != base_name(object.path))
      by_name_.emplace(object.elf->soname, object);
  }
}

std::optional<elf::Object> Site::open(const std::string& path) const {
  const auto found = members_.find(tidy(path));
  if (found == members_.end()) return std::nullopt;
  return elf::Object{.path = found->first, .elf = &*found->second.member->elf};
}

std::optional<elf::Object> Site::find_by_name(const std::string& name, const elf::Object& needer) const {
  const auto rank = [&](const elf::Object& object) {
    return std::pair(base_name(object.path) == name,
                     std::ranges::mismatch(object.path, needer.path).in1 - object.path.begin());
  };
  std::optional<elf::Object> best;
  for (auto [entry, end] = by_name_.equal_range(std::string(base_name(name))); entry != end; ++entry) {
    const elf::Object& object = entry->second;
    if (object.elf->identity == needer.elf->identity && (!best || rank(object) > rank(*best))) best = object;
  }
  return best;
}

std::string module_name(std::string_view member) {
  if (!lands_in_site_packages(member)) return "";
  const std::string path = shown_path(installed_path(member));
  const std::string_view file = base_name(path);
  const auto [stem, suffix] = split_once(file, ".");
  if (suffix != "py" && suffix != "pyc" && suffix != "so" && !is_extension_module(file)) return "";
  if (stem.empty() || folder_of(path).contains('.')) return "";
  std::string folders = replace_all(folder_of(path), "/", ".");
  if (stem == "__init__") return folders;
  return folders.empty() ? std::string(stem) : fmt("{}.{}", folders, stem);
}

bool has_init_function(const elf::Summary& binary) {
  return std::ranges::any_of(binary.symbols, [](const elf::Symbol& symbol) {
    return symbol.is_exported() &&
           (symbol.name.starts_with("PyInit") || symbol.name.starts_with("PyModExport"));
  });
}

bool is_extension_module(std::string_view member) {
  return member.ends_with(".pyd") || member.ends_with(".abi3.so") || member.ends_with(".abi3t.so") ||
         (member.ends_with(".so") && base_name(member).contains(".cpython-"));
}

}  // namespace wheelsmith::wheel
