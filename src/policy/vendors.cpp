#include "policy/vendors.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::policy {
namespace {

constexpr size_t hash_length = 8;

constexpr std::array role_names = {"driver",          "interpreter",  "cxx_runtime", "unwinder",
                                   "openmp",          "stand_in",     "libc_plugin", "cxx_shim",
                                   "cxx_replaceable", "system_header"};

Strings texts_or_all(const Value& globs) { return globs.is_null() ? Strings{"*"} : globs.texts(); }

pep::Specifiers read_releases(const Value& range) {
  const auto releases = pep::Specifiers::parse(range.text());
  if (!releases) range.refuse(fmt("'{}' is not a range such as '>=7.13'", range.text()));
  return *releases;
}

Runtime::Wheel read_wheel(const Value& table) {
  table.allow_only({"package", "folder", "has", "toolkit", "versions", "rpath", "releases", "extras"});
  return {.package = table.at("package").text(),
          .folder = table.at("folder").text(),
          .has = texts_or_all(table["has"]),
          .toolkit = table["toolkit"].text(),
          .versions = table["versions"].text(),
          .rpath = table["rpath"].text(table["folder"].text()),
          .releases = read_releases(table["releases"]),
          .extras = table["extras"].texts()};
}

Runtime::Share read_share(const Value& table) {
  table.allow_only({"path", "by_target", "above_library"});
  return {.path = table.at("path").text(),
          .by_target = table["by_target"].flag(),
          .above_library = table["above_library"].flag()};
}

Runtime read_runtime(const std::string& name, const Value& table) {
  table.allow_only({"libraries",
                    "keep_names",
                    "parts",
                    "plug_ins",
                    "data",
                    "share",
                    "licenses",
                    "advice",
                    "names_targets_in",
                    "first_major_for",
                    "headers",
                    "wheels",
                    "through",
                    "brings",
                    "framework_module",
                    "unstable_symbols",
                    "stable_symbols",
                    "numbered_symbols",
                    "symbol_releases",
                    "follows_toolkit",
                    "floors"});
  const Value& data = table["data"];
  data.allow_only({"folder", "for_each_target", "targets"});
  if (!data.is_null() && data["for_each_target"].texts().empty()) data.refuse("'for_each_target' is missing");
  Runtime runtime = {.name = name,
                     .libraries = table.at("libraries").texts(),
                     .keep_names = table["keep_names"].flag(),
                     .framework_module = table["framework_module"].text(),
                     .unstable_symbols = table["unstable_symbols"].texts(),
                     .stable_symbols = table["stable_symbols"].texts(),
                     .numbered_symbols = table["numbered_symbols"].texts(),
                     .follows_toolkit = table["follows_toolkit"].flag(),
                     .plug_ins = table["plug_ins"].texts(),
                     .data = {.folder = data["folder"].text(),
                              .for_each_target = data["for_each_target"].texts(),
                              .targets = texts_or_all(data["targets"])},
                     .share = mapped(table["share"].items(), read_share),
                     .licenses = table["licenses"].texts(),
                     .advice = table["advice"].text(),
                     .names_targets_in = table["names_targets_in"].texts(),
                     .headers = table["headers"].texts(),
                     .wheels = mapped(table["wheels"].items(), read_wheel),
                     .through = table["through"].texts(),
                     .brings = table["brings"].texts()};
  for (const auto& [library, parts] : table["parts"].fields()) {
    parts.allow_only({"required", "optional", "unversioned"});
    runtime.parts.push_back({.of = library,
                             .required = parts["required"].texts(),
                             .optional = parts["optional"].texts(),
                             .unversioned = parts["unversioned"].texts()});
  }
  for (const auto& [target, major] : table["first_major_for"].fields())
    runtime.first_major_for[target] = major.integer();
  for (const auto& [toolkit, floor] : table["floors"].fields()) runtime.floors[toolkit] = floor.text();
  return runtime;
}

}  // namespace

Strings Runtime::Data::files_for(const std::string& target) const {
  if (!matches_any(targets, target)) return {};
  return mapped(for_each_target,
                [&](const std::string& name) { return replace_all(name, "{target}", target); });
}

bool Runtime::Wheel::is_of_release(const pep::Specifiers& wanted) const {
  if (releases.bounds().empty()) return true;
  // Where two ranges meet, they meet at one of their bounds, just above one, or below them all.
  std::vector<pep::Version> samples = {{.release = {0}}};
  for (const pep::Specifiers* range : {&releases, &wanted}) {
    for (const pep::Version& bound : range->bounds()) {
      samples.push_back(bound);
      samples.emplace_back(bound.base()).release.push_back(1);
    }
  }
  // A nightly has the layout of the release that it leads to.
  return std::ranges::any_of(samples, [&](const pep::Version& sample) {
    return wanted.allows(sample) && releases.allows(sample.base());
  });
}

bool Runtime::is_unstable(std::string_view symbol) const {
  return matches_any(unstable_symbols, symbol) && !matches_any(stable_symbols, symbol);
}

std::vector<std::uint64_t> Runtime::first_release_with(std::string_view symbol) const {
  if (const auto listed = symbol_releases.find(symbol); listed != symbol_releases.end())
    return dotted_numbers(listed->second);
  if (!matches_any(numbered_symbols, symbol)) return {};
  const Strings pieces = split(symbol, '_');
  return pieces.size() < 3 ? std::vector<std::uint64_t>()
                           : dotted_numbers(join({pieces.end() - 2, pieces.end()}, "."));
}

std::vector<std::uint64_t> Runtime::release_in(std::string_view toolkit) const {
  auto wanted = dotted_numbers(toolkit);
  if (wanted.size() < 2) return {};
  wanted.resize(2);
  if (follows_toolkit) return wanted;
  // A toolkit that is newer than the table has at least the last release of its major version.
  std::vector<std::uint64_t> best;
  for (const auto& [listed, floor] : floors) {
    if (is_of_series(listed, std::to_string(wanted[0])) && dotted_numbers(listed) <= wanted)
      best = std::max(best, dotted_numbers(floor));
  }
  return best;
}

Strings Runtime::toolkits_with(std::string_view library) const {
  Strings majors;
  for (const Wheel& wheel : wheels) {
    if (!wheel.toolkit.empty() && matches_any(wheel.has, library)) add_unique(majors, wheel.toolkit);
  }
  return majors;
}

bool Runtime::is_installed_by(const Wheel& wheel, const pep::Requirement& requirement) const {
  return matches(wheel.package, requirement.name) ||
         std::ranges::any_of(through, [&](const std::string& text) {
           const pep::Requirement umbrella = pep::Requirement::parse(text);
           return umbrella.name == requirement.name &&
                  (contains(requirement.extras, "all") ||
                   std::ranges::includes(requirement.extras, umbrella.extras)) &&
                  wheel.is_of_release(requirement.versions);
         });
}

Vendors::Vendors(const Config& config) {
  for (const std::string& file : config.files_in("vendors")) {
    const Value document = config.toml(file);
    document.allow_only({"roles", "licenses", "runtime", "code_for_every_target", "may_outgrow", "unmodified",
                         "c_interface"});
    document["roles"].allow_only({role_names.begin(), role_names.end()});
    for (size_t i = 0; i < role_names.size(); ++i)
      append(roles_[static_cast<Role>(i)], document["roles"][role_names.at(i)].texts());
    for (const auto& [name, table] : document["runtime"].fields()) {
      Runtime& runtime = runtimes_.emplace_back(read_runtime(name, table));
      runtime.vendor = fs::path(file).stem();
      runtime.has_code_for_every_target = document["code_for_every_target"].flag();
      runtime.must_stay_unmodified = document["unmodified"].flag();
      runtime.has_c_interface = matches_any(document["c_interface"].texts(), name);
      for (const std::string& list : table["symbol_releases"].texts()) {
        for (const std::string& row : config.list("vendors/" + list))
          runtime.symbol_releases.emplace(split_once(row, "\t"));
      }
      runtime.may_outgrow = document["may_outgrow"].texts();
      append(runtime.licenses, document["licenses"].texts());
    }
  }
}

bool Vendors::is(Role role, std::string_view name) const {
  const bool is_library = role < Role::LibcPlugin;
  return matches_any(roles_.at(role), is_library ? public_name(name) : std::string(name));
}

const Runtime* Vendors::runtime_of(std::string_view library) const {
  const std::string name = public_name(library);
  return find_by(
      runtimes_, [&](const Runtime& runtime) { return matches_any(runtime.libraries, name); }, true);
}

bool Vendors::is_bundled_runtime(std::string_view library, const std::string& project) const {
  const Runtime* runtime = runtime_of(library);
  return runtime && std::ranges::none_of(runtime->wheels, [&](const Runtime::Wheel& home) {
           return matches(home.package, project);
         });
}

bool Vendors::is_plug_in(std::string_view library) const {
  const Runtime* runtime = runtime_of(library);
  return runtime && matches_any(runtime->plug_ins, base_name(library));
}

std::string private_name(std::string_view library, std::string_view sha256) {
  const std::string_view name = base_name(library);
  const size_t suffix = std::min(name.find(".so"), name.size());
  return fmt("{}-{}{}", name.substr(0, suffix), sha256.substr(0, hash_length), name.substr(suffix));
}

std::string public_name(std::string_view library) {
  std::string name(base_name(library));
  for (size_t dash = name.find('-'); dash != std::string::npos;) {
    const size_t end = std::min(name.find_first_not_of("0123456789abcdef", dash + 1), name.size());
    const bool is_hash =
        end - dash - 1 == hash_length && (end == name.size() || name[end] == '.' || name[end] == '-');
    if (is_hash) name.erase(dash, end - dash);
    dash = name.find('-', is_hash ? dash : dash + 1);
  }
  return name;
}

}  // namespace wheelsmith::policy
