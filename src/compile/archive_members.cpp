#include "compile/archive_members.hpp"

#include "base/text.hpp"

namespace wheelsmith::compile {

std::vector<ArchiveMember> archive_members(const ByteSource& archive) {
  constexpr std::string_view magic = "!<arch>\n";
  const bool is_thin = archive.starts_with("!<thin>\n");
  std::vector<ArchiveMember> members;
  if (!is_thin && !archive.starts_with(magic)) return members;
  std::string long_names;
  for (std::uint64_t at = magic.size(); archive.holds(at, ArchiveMember::header_size);) {
    const std::string header = archive.bytes(at, ArchiveMember::header_size);
    ArchiveMember member = {.name = std::string(trim(std::string_view(header).substr(0, 16))),
                            .offset = at + header.size(),
                            .size = parse_number(trim(std::string_view(header).substr(48, 10))).value_or(0)};
    if (member.name == "/SYM64/") member.name = "/";
    member.is_outside = is_thin && member.is_object();
    if (!member.is_outside && !archive.holds(member.offset, member.size)) break;
    if (member.name == "//") long_names = archive.bytes(member.offset, member.size);
    if (const auto place =
            member.name.starts_with('/') ? parse_number(member.name.substr(1)) : std::nullopt) {
      member.name =
          split_once(std::string_view(long_names).substr(std::min(*place, long_names.size())), "/\n").first;
    } else if (member.is_object() && member.name.ends_with('/')) {
      member.name.pop_back();
    }
    at = member.offset + (member.is_outside ? 0 : round_up(member.size, 2));
    members.push_back(std::move(member));
  }
  return members;
}

}  // namespace wheelsmith::compile
