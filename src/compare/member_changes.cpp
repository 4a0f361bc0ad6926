#include "compare/member_changes.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "pep/requirement.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::compare {
namespace {

using Versions = std::map<std::string, std::set<std::string>>;

std::vector<VersionChange> version_changes(Versions older, Versions newer) {
  for (const auto& [name, versions] : newer) older[name];
  std::vector<VersionChange> changes;
  const auto text = [](const std::set<std::string>& all) { return join({all.begin(), all.end()}, " | "); };
  for (const auto& [name, versions] : older) {
    if (versions != newer[name])
      changes.push_back({.name = name, .older = text(versions), .newer = text(newer[name])});
  }
  return changes;
}

/// `spellings` gets the author's spelling of each normalised requirement.
Versions requirements_of(const wheel::Facts& facts, std::map<std::string, std::string>& spellings) {
  Versions versions;
  for (const std::string& text : facts.metadata->all("Requires-Dist")) {
    const auto parsed = pep::valid_requirements({text});
    if (parsed.empty()) {
      versions[text].insert(text);
    } else {
      versions[parsed.front().name].insert(spellings.try_emplace(parsed.front().text(), text).first->second);
    }
  }
  for (const std::string& text : facts.metadata->all("Requires-Python")) {
    const std::string normal = pep::Specifiers::parse(text).transform(&pep::Specifiers::text).value_or(text);
    versions["python"].insert(spellings.try_emplace(normal, text).first->second);
  }
  return versions;
}

/// {"libfoo", "1.2"} for both libfoo.so.1.2 and libfoo-1.2.so.
std::pair<std::string, std::string> name_and_version(const std::string& file) {
  const auto [stem, suffix] = split_once(file, ".so");
  size_t start = 0;
  while (start + 1 < stem.size() &&
         !(contains(std::string_view("-."), stem[start]) && is_digit(stem[start + 1])))
    ++start;
  if (start + 1 >= stem.size())
    return {std::string(stem), std::string(suffix.substr(suffix.empty() ? 0 : 1))};
  return {std::string(stem.substr(0, start)), fmt("{}{}", stem.substr(start + 1), suffix)};
}

/// Returns the versions of the components of a CycloneDX document, by name. A damaged one says nothing.
Versions components_in(const OpenWheel& wheel, const wheel::Member& sbom) {
  Versions versions;
  const auto document = wheel::attempt([&] {
    const std::string name = sbom.name.substr(wheel.facts.dist_info.size() + 1);
    const Value json = parse_json(wheel::read_dist_info_file(wheel.file, wheel.facts, name), sbom.name);
    return mapped(json["components"].items(),
                  [](const Value& it) { return std::pair(it["name"].text(), it["version"].text()); });
  });
  if (!document) return versions;
  for (const auto& [name, version] : *document) {
    if (!version.empty() && version != wheel.facts.name->version_text)
      versions[name_and_version(name).first].insert(version);
  }
  return versions;
}

Versions libraries_of(const std::vector<const OpenWheel*>& parts, const policy::Policy& policy) {
  Versions by_file;
  Versions by_sbom;
  for (const OpenWheel* part : parts) {
    const wheel::Facts& facts = part->facts;
    for (const wheel::Member& member : facts.members) {
      if (member.name.starts_with(facts.dist_info + "/sboms/")) by_sbom.merge(components_in(*part, member));
      if (!member.is_host_binary() || member.elf->is_program() || wheel::is_extension_module(member.name))
        continue;
      auto [name, version] = name_and_version(policy::public_name(member.name));
      if (version.empty()) version = name_and_version(policy::public_name(member.elf->soname)).second;
      if (!version.empty() || !is_own(member, facts, policy))
        by_file[name].insert(version.empty() ? "no version" : version);
    }
  }
  for (const auto& [name, versions] : by_sbom) {
    for (const std::string& version : versions) by_file[name].insert("package " + version);
  }
  return by_file;
}

std::map<std::string, const wheel::Member*> members_by_path(const Parts& parts) {
  std::map<std::string, const wheel::Member*> members;
  for (const wheel::Facts* part : parts) {
    for (const wheel::Member& member : part->members) {
      // Two copies of a library, or one module for two Pythons, keep their own names.
      if (!member.is_folder() && !members.emplace(stable_path(member.name), &member).second)
        members.emplace(part == parts.front() ? member.name : "libraries " + stable_path(member.name),
                        &member);
    }
  }
  return members;
}

/// Returns a library's path without its version, and nothing for any other file.
std::string library_place(const wheel::Member& member) {
  if (!member.is_host_binary()) return "";
  return fmt("{}/{}", folder_of(stable_path(member.name)),
             name_and_version(policy::public_name(member.name)).first);
}

FileChange::File file_of(const wheel::Member& member) {
  return {.path = member.name, .size = member.size, .packed = member.compressed_size};
}

}  // namespace

std::string_view FileChange::kind() const {
  if (!older || !newer) return older ? "removed" : "added";
  return has_moved ? "moved" : "changed";
}

std::string FileChange::path() const { return newer.value_or(older.value_or(File())).path; }

std::int64_t FileChange::growth() const {
  return static_cast<std::int64_t>((newer ? newer->packed : 0) - (older ? older->packed : 0));
}

std::vector<FileChange> file_changes(const Parts& older, const Parts& newer) {
  const auto before = members_by_path(older);
  const auto now = members_by_path(newer);
  std::multimap<std::string, const wheel::Member*> gone;  // By hash.
  for (const auto& [path, member] : before) {
    if (!now.contains(path)) gone.emplace(member->sha256, member);
  }
  std::vector<FileChange> changes;
  std::map<std::string, size_t> added_libraries;  // The values are positions in `changes`.
  for (const auto& [path, member] : now) {
    if (const auto same = before.find(path); same != before.end()) {
      if (same->second->sha256 != member->sha256)
        changes.push_back({.older = file_of(*same->second), .newer = file_of(*member)});
    } else if (const auto moved = gone.find(member->sha256); moved != gone.end() && member->size > 0) {
      changes.push_back({.older = file_of(*moved->second), .newer = file_of(*member), .has_moved = true});
      gone.erase(moved);
    } else {
      if (member->is_host_binary()) added_libraries.emplace(library_place(*member), changes.size());
      changes.push_back({.newer = file_of(*member)});
    }
  }
  for (const auto& [hash, member] : gone) {
    if (const auto successor = added_libraries.extract(library_place(*member))) {
      changes[successor.mapped()].older = file_of(*member);
    } else {
      changes.push_back({.older = file_of(*member)});
    }
  }
  std::ranges::stable_sort(changes, std::greater(),
                           [](const FileChange& it) { return std::abs(it.growth()); });
  return changes;
}

std::vector<VersionChange> requirement_changes(const wheel::Facts& older, const wheel::Facts& newer) {
  std::map<std::string, std::string> spellings;
  Versions before = requirements_of(older, spellings);
  return version_changes(std::move(before), requirements_of(newer, spellings));
}

std::vector<VersionChange> library_changes(const std::vector<const OpenWheel*>& older,
                                           const std::vector<const OpenWheel*>& newer,
                                           const policy::Policy& policy) {
  return version_changes(libraries_of(older, policy), libraries_of(newer, policy));
}

}  // namespace wheelsmith::compare
