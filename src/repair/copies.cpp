#include "repair/copies.hpp"

#include <sys/stat.h>

#include "base/format.hpp"
#include "base/text.hpp"

namespace wheelsmith::repair {
namespace {

/// The member itself, or what a chain of links leads to; null if that is nothing in the wheel.
const wheel::Member* content_of(const RepairContext& context, const wheel::Member* member) {
  constexpr std::uint64_t longest_path = 4096;
  for (int links_left = 40; member && S_ISLNK(member->mode); --links_left) {
    if (links_left == 0 || member->size > longest_path) return nullptr;
    const std::string target = wheel::open_entry(context.input, *member)->bytes(0, member->size);
    member = context.facts.member((fs::path(folder_of(member->name)) / target).lexically_normal().native());
  }
  return member;
}

/// Python finds a module by its file's name, so none of those can go.
bool is_library(const wheel::Member& member) {
  return member.is_host_binary() && !member.elf->is_program() && !wheel::has_init_function(*member.elf);
}

}  // namespace

Copies fold_copies(const RepairContext& context, Plan& plan) {
  // By the path up to ".so", and the content.
  std::map<std::pair<std::string_view, std::string>, std::vector<const wheel::Member*>> groups;
  for (const wheel::Member& member : context.facts.members) {
    const wheel::Member* content = content_of(context, &member);
    if (content && is_library(*content))
      groups[{std::string_view(member.name).substr(0, member.name.rfind(".so")), content->sha256}].push_back(
          &member);
  }
  Copies copies;
  for (const auto& [key, group] : groups) {
    const wheel::Member* kept = std::ranges::max(group, {}, [](const wheel::Member* member) {
      return std::tuple(member->is_host_binary(),
                        member->elf && base_name(member->name) == member->elf->soname, member->name.size());
    });
    for (const wheel::Member* member : group) {
      if (member == kept) continue;
      copies[wheel::installed_path(member->name)] = wheel::installed_path(kept->name);
      plan.removed.insert(member->name);
      plan.record(member->name, "remove it", fmt("it is the same library as {}", kept->name));
      plan.notes.push_back(fmt("{}: folded into {}", member->name, kept->name));
    }
  }
  return copies;
}

}  // namespace wheelsmith::repair
