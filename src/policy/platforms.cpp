#include "policy/platforms.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/scanner.hpp"
#include "base/wording.hpp"

namespace wheelsmith::policy {
namespace {

using Libc = LinuxTag::Libc;

LibcVersion read_version(std::string_view text, const Value& where) {
  LibcVersion version = dotted_numbers(replace_all(text, "_", "."));
  if (version.size() != 2) where.refuse(fmt("'{}' is not a version such as 2_28", text));
  return version;
}

/// "GLIBCXX_LDBL_3.4.7" has the series "GLIBCXX_LDBL". "CXXABI_FLOAT128" is a series with no numbers.
std::pair<std::string_view, std::vector<std::uint64_t>> split_symbol_version(std::string_view name) {
  const size_t last = name.rfind('_');
  auto numbers = dotted_numbers(name.substr(last + 1));
  return {numbers.empty() ? name : name.substr(0, last), numbers};
}

}  // namespace

std::string LinuxTag::text() const {
  if (libc == Libc::Any) return "linux_" + machine;
  return fmt("{}linux_{}_{}_{}", libc == Libc::Gnu ? "many" : "musl", version.at(0), version.at(1), machine);
}

std::vector<HostNeed> Portability::beyond(const LibcVersion& version) const {
  std::vector<HostNeed> unmet = needs;
  std::erase_if(unmet, [&](const HostNeed& need) { return need.since && *need.since <= version; });
  std::ranges::stable_sort(unmet, std::greater(),
                           [](const HostNeed& need) { return std::pair(!need.since, need.since); });
  return unmet;
}

void Portability::add(const std::vector<HostNeed>& more) {
  append(needs, more);
  if (const auto limits = beyond(best.version); best.libc == Libc::Gnu && !limits.empty()) {
    best.version = limits.front().since.value_or(LibcVersion());
    if (best.version.empty()) best.libc = Libc::Any;
  }
}

Platforms::Platforms(const Value& document) {
  document.allow_only({"machine", "manylinux", "musllinux"});
  for (const auto& [name, row] : document["machine"].fields()) {
    row.allow_only({"elf_machine", "bits", "big_endian", "page_size", "multiarch"});
    machines_.push_back(
        {.name = name,
         .identity = {.bits = static_cast<unsigned>(row["bits"].integer(64)),
                      .order = row["big_endian"].flag() ? std::endian::big : std::endian::little,
                      .machine = static_cast<std::uint16_t>(row.at("elf_machine").integer())},
         .page_size = static_cast<std::uint64_t>(row["page_size"].integer(4096)),
         .multiarch = row.at("multiarch").text()});
  }
  const Value& gnu = document["manylinux"];
  gnu.allow_only({"version_prefixes", "old_names", "libraries", "symbols", "versions"});
  version_prefixes_ = gnu["version_prefixes"].texts();
  for (const auto& [name, version] : gnu["old_names"].fields())
    old_names_[name] = read_version(version.text(), version);
  for (const auto& [since, names] : gnu["libraries"].fields())
    gnu_libraries_.emplace_back(read_version(since, names), names.texts());
  for (const auto& [label, rule] : gnu["symbols"].fields()) {
    rule.allow_only({"libraries", "names", "since"});
    symbol_rules_.push_back({.libraries = rule.at("libraries").texts(), .names = rule.at("names").texts()});
    if (!rule["since"].is_null()) symbol_rules_.back().since = read_version(rule["since"].text(), rule);
  }
  for (const auto& [name, table] : gnu["versions"].fields()) {
    for (const auto& [since, newest] : table.fields()) {
      levels_[name].push_back({.version = read_version(since, newest), .newest = newest.texts()});
    }
    std::ranges::sort(levels_[name], {}, &Level::version);
  }
  for (const Machine& machine : machines_) {
    if (levels_[machine.name].empty())
      document["machine"][machine.name].refuse("this machine has no manylinux.versions");
  }
  const Value& musl = document["musllinux"];
  musl.allow_only({"version", "libc", "libraries"});
  musl_version_ = read_version(musl["version"].text(), musl);
  musl_libraries_ = musl_marks_ = musl["libc"].texts();
  append(musl_libraries_, musl["libraries"].texts());
}

const Machine* Platforms::machine(std::string_view name) const {
  return find_by(machines_, &Machine::name, name);
}

const Machine* Platforms::machine(const elf::Identity& identity) const {
  return find_by(machines_, &Machine::identity, identity);
}

std::optional<LinuxTag> Platforms::parse_tag(std::string_view tag) const {
  const auto [kind, rest] = split_once(tag, "_");
  if (rest.empty()) return std::nullopt;
  if (kind == "linux") return LinuxTag{.machine = std::string(rest)};
  if (const auto old = old_names_.find(std::string(kind)); old != old_names_.end()) {
    return LinuxTag{.libc = Libc::Gnu, .version = old->second, .machine = std::string(rest)};
  }
  Scanner in(rest);
  const auto major = parse_number(in.take_while(is_digit));
  const auto minor = in.accept("_") ? parse_number(in.take_while(is_digit)) : std::nullopt;
  if ((kind != "manylinux" && kind != "musllinux") || !major || !minor || !in.accept("_"))
    return std::nullopt;
  return LinuxTag{.libc = kind == "manylinux" ? Libc::Gnu : Libc::Musl,
                  .version = {*major, *minor},
                  .machine = std::string(in.rest())};
}

Strings Platforms::spellings(const LinuxTag& tag) const {
  Strings names;
  for (const auto& [name, version] : old_names_) {
    if (tag.libc == Libc::Gnu && version == tag.version) names.push_back(name + "_" + tag.machine);
  }
  names.push_back(tag.text());
  return names;
}

bool Platforms::host_provides(std::string_view library, Libc libc) const {
  if (libc == Libc::Musl) return matches_any(musl_libraries_, library);
  return std::ranges::any_of(gnu_libraries_,
                             [&](const auto& group) { return matches_any(group.second, library); });
}

Libc Platforms::libc_of(const elf::Summary& binary) const {
  if (std::ranges::any_of(binary.needed,
                          [&](const std::string& name) { return matches_any(musl_marks_, name); }))
    return Libc::Musl;
  return contains(binary.needed, "libc.so.6") ? Libc::Gnu : Libc::Any;
}

std::optional<LibcVersion> Platforms::first_with(const Machine& machine,
                                                 std::string_view symbol_version) const {
  const auto [series, numbers] = split_symbol_version(symbol_version);
  const std::vector<Level>& levels = levels_.at(machine.name);
  for (const Level& level : levels) {
    for (const std::string& newest : level.newest) {
      const auto [its_series, its_numbers] = split_symbol_version(newest);
      if (its_series == series && numbers <= its_numbers) return level.version;
    }
  }
  // By PEP 600, a glibc newer than this table is simply the manylinux of that number.
  if (series == "GLIBC" && numbers.size() == 2) return numbers;
  return std::nullopt;
}

std::vector<HostNeed> Platforms::needs_of(const Machine& machine, const elf::Object& binary,
                                          const Strings& own_names) const {
  const elf::Summary& elf = *binary.elf;
  const auto from_host = [&](const std::string& library) {
    return host_provides(library) && !contains(own_names, library);
  };
  std::vector<HostNeed> needs;
  const auto add = [&](std::string what, std::optional<LibcVersion> since) {
    needs.push_back({.path = binary.path, .what = std::move(what), .since = std::move(since)});
  };
  for (const elf::VersionNeed& need : elf.version_needs) {
    if (!from_host(need.library) || !contains(version_prefixes_, split_once(need.version, "_").first))
      continue;
    const Strings symbols = elf.symbols_needing(need);
    add(symbols.empty() ? need.version : fmt("{} ({})", need.version, abridged(symbols, 2)),
        first_with(machine, need.version));
  }
  for (const auto& [since, libraries] : gnu_libraries_) {
    for (const std::string& name : elf.needed) {
      if (from_host(name) && matches_any(libraries, name)) add(name, since);
    }
  }
  for (const SymbolRule& rule : symbol_rules_) {
    const auto applies = [&](const std::string& name) {
      return from_host(name) && contains(rule.libraries, name);
    };
    if (std::ranges::none_of(elf.needed, applies)) continue;
    for (const elf::Symbol& symbol : elf.symbols) {
      if (symbol.defined || symbol.binding == STB_WEAK || !matches_any(rule.names, symbol.name)) continue;
      add(fmt("the symbol {}", symbol.name), rule.since);
    }
  }
  // Older loaders skip packed relocations silently, and some linkers leave out the version that would stop
  // them.
  if (elf.dynamic_value(elf::dt_relr))
    add("packed relocations (DT_RELR)", first_with(machine, "GLIBC_ABI_DT_RELR"));
  return needs;
}

Portability Platforms::assess(const Machine& machine, const std::vector<elf::Object>& binaries) const {
  const auto uses_musl = [&](const elf::Object& binary) {
    // A module that needs no C library still has the suffix of the Python that it was built for.
    const Libc libc = libc_of(*binary.elf);
    return libc == Libc::Musl || (libc == Libc::Any && matches("*.cpython-*-linux-musl*.so", binary.path));
  };
  if (std::ranges::any_of(binaries, uses_musl))
    return {.best = {.libc = Libc::Musl, .version = musl_version_, .machine = machine.name}};

  Strings own_names;
  for (const elf::Object& binary : binaries) {
    if (host_provides(base_name(binary.path))) own_names.emplace_back(base_name(binary.path));
  }
  Portability result = {.best = {.libc = Libc::Gnu,
                                 .version = levels_.at(machine.name).front().version,
                                 .machine = machine.name}};
  std::vector<HostNeed> needs;
  for (const elf::Object& binary : binaries) append(needs, needs_of(machine, binary, own_names));
  result.add(needs);
  return result;
}

}  // namespace wheelsmith::policy
