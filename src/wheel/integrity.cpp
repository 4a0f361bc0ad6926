#include "wheel/integrity.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::wheel {
namespace {

using DifferenceKind = RecordDifference::Kind;

std::optional<RecordDifference> compare_row(const pep::RecordRow& row, const Member& member) {
  const auto differs = [&](DifferenceKind kind, std::string detail) {
    return RecordDifference{.kind = kind, .path = row.path, .detail = std::move(detail)};
  };
  const auto [algorithm, digest] = split_once(row.hash, "=");
  if (digest.empty()) return differs(DifferenceKind::Unhashed, "RECORD gives no hash for it");
  if (algorithm != "sha256" &&
      (algorithm == "md5" || algorithm == "sha1" || !sys::Hasher::knows(algorithm))) {
    return differs(DifferenceKind::Unhashed,
                   fmt("RECORD hashes it with '{}', which wheels may not use", algorithm));
  }
  const std::string_view unpadded = std::string_view(row.hash).substr(0, row.hash.find_last_not_of('=') + 1);
  if (unpadded != member.measured_hash()) {
    return differs(DifferenceKind::Changed,
                   fmt("RECORD says {}, but the content has {}", row.hash, member.measured_hash()));
  }
  if (!row.size.empty() && parse_number(row.size) != member.size) {
    return differs(DifferenceKind::Changed,
                   fmt("RECORD says {} bytes, but the content has {}", row.size, member.size));
  }
  return std::nullopt;
}

}  // namespace

bool is_record_or_signature(const Facts& facts, std::string_view path) {
  return folder_of(path) == facts.dist_info &&
         contains(std::array{"RECORD", "RECORD.jws", "RECORD.p7s"}, base_name(path));
}

std::vector<RecordDifference> compare_with_record(const Facts& facts) {
  std::vector<RecordDifference> differences;
  std::vector<bool> is_listed(facts.members.size());
  const auto position_of = [&](const Member* member) {
    return static_cast<size_t>(member - facts.members.data());
  };
  for (const pep::RecordRow& row : *facts.record) {
    const Member* member = facts.member(row.path);
    if (member) is_listed[position_of(member)] = true;
    if (row.path.ends_with('/') || is_record_or_signature(facts, row.path)) continue;
    if (!member) {
      differences.push_back({.kind = DifferenceKind::Absent,
                             .path = row.path,
                             .detail = "RECORD lists it, but the archive does not have it"});
    } else if (const auto difference = compare_row(row, *member); difference && member->damage.empty()) {
      differences.push_back(*difference);
    }
  }
  for (const Member& member : facts.members) {
    if (member.is_folder() || is_listed[position_of(facts.member(member.name))] ||
        is_record_or_signature(facts, member.name))
      continue;
    differences.push_back({.kind = DifferenceKind::Unlisted,
                           .path = member.name,
                           .detail = "the archive has it, but RECORD does not list it"});
  }
  return differences;
}

std::string path_hazard(std::string_view name) {
  if (name.empty()) return "the name is empty";
  if (name[0] == '/' || (name.size() > 1 && is_letter(name[0]) && name[1] == ':'))
    return "the path is absolute";
  if (name.contains('\\')) return "the path has a backslash, which only some systems take as a separator";
  if (contains(split(name, '/'), "..")) return "the path climbs out of its folder with '..'";
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
    return "the path has a control character";
  return "";
}

void require_intact(const Facts& facts) {
  const auto require = [](const auto& reading, std::string_view what) {
    if (!reading) fail<Rejected>("{}: {}", what, *reading.problem);
  };
  require(facts.archive, "the archive");
  require(facts.name, "the file name");
  require(facts.metadata, "METADATA");
  require(facts.wheel_file, "WHEEL");
  require(facts.record, "RECORD");
  for (const Member& member : facts.members) {
    const std::string repeated = facts.member(member.name) == &member ? "" : "it is in the archive twice";
    for (const std::string& problem : {*member.damage, join(member.ambiguities, "; "),
                                       path_hazard(member.name), repeated, *member.elf.problem}) {
      if (!problem.empty()) fail<Rejected>("{}: {}", member.name, problem);
    }
  }
  // A row without a hash contradicts nothing, and some backends write only such rows.
  for (const RecordDifference& difference : compare_with_record(facts)) {
    if (difference.kind != DifferenceKind::Unhashed)
      fail<Rejected>("{}: {}", difference.path, difference.detail);
  }
}

}  // namespace wheelsmith::wheel
