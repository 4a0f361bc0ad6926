#include "audit/include_graph.hpp"

#include <deque>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "audit/provenance.hpp"
#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "wheel/python_source.hpp"

namespace wheelsmith::audit {
namespace {

using wheel::Member;

/// Which folders a user will pass with -I is unknown, so a file answers to every tail of its path.
class Files {
 public:
  explicit Files(const Subject& wheel) : wheel_(&wheel) {
    add(wheel.facts);
    for (const wheel::Facts* dependency : wheel.dependencies) add(*dependency);
    for (const Member& member : wheel.facts.members) {
      if (!wheel::is_header(member.name)) continue;
      if (member.name.contains("include/")) {
        own_folders_.emplace(split_once(split_once(member.name, "include/").second, "/").first);
      } else {
        for (const std::string& folder : split(folder_of(member.name), '/')) own_folders_.insert(folder);
      }
    }
  }

  const Member* find(const wheel::Include& include, const Member& from) const {
    const bool climbs = include.name.contains("./");
    if (include.quoted) {
      const std::string beside = fmt("{}/{}", folder_of(from.name), include.name);
      if (const Member* found =
              wheel_->facts.member(climbs ? fs::path(beside).lexically_normal().string() : beside))
        return found;
    }
    const auto found =
        by_tail_.find(climbs ? fs::path(include.name).lexically_normal().string() : include.name);
    return found == by_tail_.end() ? nullptr : found->second;
  }

  bool would_be_own(const wheel::Include& include) const {
    const std::string first(split_once(include.name, "/").first);
    return include.name.contains('/') ? first.starts_with('.') || own_folders_.contains(first)
                                      : include.quoted && !is_sdk_header(include.name);
  }

 private:
  bool is_sdk_header(const std::string& name) const {
    return std::ranges::any_of(wheel_->policy.vendors.runtimes(), [&](const policy::Runtime& runtime) {
      return matches_any(runtime.headers, name);
    });
  }

  void add(const wheel::Facts& facts) {
    for (const Member& member : facts.members) {
      if (member.name.ends_with(".py") || member.is_folder()) continue;
      for (std::string_view tail = member.name; !tail.empty(); tail = split_once(tail, "/").second)
        by_tail_.emplace(tail, &member);
    }
  }

  const Subject* wheel_;
  std::unordered_map<std::string_view, const Member*> by_tail_;
  std::unordered_set<std::string> own_folders_;
};

bool comes_with_the_system(const Subject& wheel, const std::string& name) {
  return name.find_first_of("./") == std::string::npos ||
         wheel.policy.vendors.is(policy::Role::SystemHeader, name);
}

/// Whether a package tells those who build against it where its headers are, as NumPy does.
bool has_get_include(const Subject& wheel, std::string_view package) {
  const Member* init = wheel.facts.member(fmt("{}/__init__.py", package));
  return init && init->python && std::ranges::binary_search(init->python->identifiers, "get_include");
}

/// Wheels also carry headers that came along with their sources, their tests or a vendored project.
bool is_public(const Subject& wheel, const Member& header) {
  const Strings parts = split(header.name, '/');
  const bool is_offered =
      contains(parts, "include") || contains(parts, "headers") || has_get_include(wheel, parts.front());
  static const Strings inner =
      words("third_party _vendor* test tests testing test_* *_test.* *_internal.* benchmark*");
  return is_offered && std::ranges::none_of(parts.begin() + 1, parts.end(),
                                            [](const std::string& part) { return matches_any(inner, part); });
}

class Graph {
 public:
  explicit Graph(const Subject& wheel) : wheel_(&wheel), files_(wheel) {
    std::unordered_set<const Member*> included;
    for (const Member& header : wheel.facts.members) {
      for (const wheel::Include& include : header.includes) included.insert(target_of(include, header));
    }
    const auto start_from_all_but = [&](const std::unordered_set<const Member*>& left_out) {
      for (const Member& header : wheel.facts.members) {
        if (!header.includes.empty() && !left_out.contains(&header) && !parents_.contains(&header) &&
            is_public(wheel, header))
          reach(&header, nullptr);
      }
      walk();
    };
    start_from_all_but(included);
    // Headers that only include one another have no such start.
    start_from_all_but(reached_under_conditions());
  }

  std::vector<MissingInclude> missing() && {
    std::vector<MissingInclude> all = mapped(missing_, [](const auto& entry) { return entry.second; });
    std::ranges::stable_sort(all, std::greater(),
                             [](const MissingInclude& it) { return it.includers.size(); });
    return all;
  }

 private:
  /// Null for a file that is absent, or that is not one of this wheel's.
  const Member* target_of(const wheel::Include& include, const Member& from) {
    const auto [known, is_new] = targets_.try_emplace(&include);
    if (!is_new) return known->second;
    const Member* found = files_.find(include, from);
    // A project's own string.h is not what <string.h> means.
    if (!found || found == &from || (!include.quoted && is_systems(include.name))) return nullptr;
    if (wheel_->dependencies.empty() || wheel_->facts.member(found->name) == found) known->second = found;
    return known->second;
  }

  bool is_systems(const std::string& name) {
    const auto [known, is_new] = systems_.try_emplace(name);
    if (is_new) known->second = comes_with_the_system(*wheel_, name);
    return known->second;
  }

  std::unordered_set<const Member*> reached_under_conditions() {
    std::unordered_set<const Member*> seen;
    std::vector<const Member*> pending = mapped(parents_, [](const auto& entry) { return entry.first; });
    while (!pending.empty()) {
      const Member* header = pending.back();
      pending.pop_back();
      for (const wheel::Include& include : header->includes) {
        const Member* target = target_of(include, *header);
        if (target && !parents_.contains(target) && seen.insert(target).second) pending.push_back(target);
      }
    }
    return seen;
  }

  void reach(const Member* header, const Member* parent) {
    if (parents_.emplace(header, parent).second) queue_.push_back(header);
  }

  void walk() {
    for (; !queue_.empty(); queue_.pop_front()) {
      const Member& header = *queue_.front();
      for (const wheel::Include& include : header.includes) {
        if (include.conditional) continue;
        if (const Member* target = target_of(include, header)) {
          reach(target, &header);
        } else if (!files_.find(include, header) && !is_provided(include.name)) {
          record(include, header);
        }
      }
    }
  }

  bool is_provided(const std::string& name) {
    const auto [known, is_new] = provided_.try_emplace(name);
    if (is_new)
      known->second = comes_with_the_system(*wheel_, name) || is_header_of_known_dependency(*wheel_, name) ||
                      wheel_->options.leaves_out(name);
    return known->second;
  }

  void record(const wheel::Include& include, const Member& header) {
    // One folder left out, or one SDK not declared, is one fault however many files it means.
    const bool is_own = files_.would_be_own(include);
    const bool has_folder = include.name.contains('/') && is_own;
    MissingInclude& entry =
        missing_[std::string(has_folder ? folder_of(include.name) : split_once(include.name, "/").first)];
    entry.names.insert(include.name);
    if (entry.includers.empty()) {
      entry.name = include.name;
      entry.is_own = is_own;
      for (const Member* step = &header; step; step = parents_.at(step))
        entry.chain.insert(entry.chain.begin(), step->name);
    }
    add_unique(entry.includers, header.name);
  }

  const Subject* wheel_;
  Files files_;
  std::unordered_map<const Member*, const Member*> parents_;
  std::deque<const Member*> queue_;
  std::unordered_map<const wheel::Include*, const Member*> targets_;
  std::unordered_map<std::string, bool> systems_;
  std::unordered_map<std::string, bool> provided_;
  std::map<std::string, MissingInclude> missing_;
};

}  // namespace

std::string MissingInclude::describe() const {
  std::string text = fmt("it includes {}, which nothing installed provides", name);
  if (names.size() > 1) text += fmt(", like {} beside it", count_of(names.size() - 1, "other file"));
  if (includers.size() > 1) text += fmt("; {} headers are affected", includers.size());
  const auto shortened = [](const std::string& path) {
    return path.contains("include/") ? std::string(split_once(path, "include/").second) : path;
  };
  return chain.size() > 1
             ? fmt("{}; the chain is {} -> {}", text, join(mapped(chain, shortened), " -> "), name)
             : text;
}

std::vector<MissingInclude> find_missing_includes(const Subject& wheel) {
  if (std::ranges::all_of(wheel.facts.members, [](const Member& member) { return member.includes.empty(); }))
    return {};
  return Graph(wheel).missing();
}

}  // namespace wheelsmith::audit
