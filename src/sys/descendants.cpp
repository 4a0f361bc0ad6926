#include "sys/descendants.hpp"

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::sys {
namespace {

/// This reads the state of every process, for a kernel that does not list children.
std::multimap<pid_t, pid_t> children_by_parent() {
  std::multimap<pid_t, pid_t> children;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", ignored)) {
    const auto id = parse_number(entry.path().filename().native());
    std::string state;
    if (!id || !std::getline(std::ifstream(entry.path() / "stat"), state)) continue;
    const Strings fields = words(state.substr(state.rfind(')') + 1, 24));
    if (fields.size() > 1) children.emplace(parse_number(fields[1]).value_or(0), *id);
  }
  return children;
}

std::vector<pid_t> descendants() {
  static const bool are_listed = fs::exists("/proc/thread-self/children");
  const auto children = are_listed ? std::multimap<pid_t, pid_t>() : children_by_parent();
  std::vector<pid_t> found = {getpid()};
  for (size_t i = 0; i < found.size(); ++i) {
    for (auto [child, end] = children.equal_range(found[i]); child != end; ++child)
      found.push_back(child->second);
    if (!are_listed) continue;
    std::error_code has_ended;
    for (fs::directory_iterator thread(fmt("/proc/{}/task", found[i]), has_ended), end; thread != end;
         thread.increment(has_ended)) {
      std::ifstream list(thread->path() / "children");
      for (pid_t child = 0; list >> child;) found.push_back(child);
    }
  }
  found.erase(found.begin());
  return found;
}

}  // namespace

std::uint64_t memory_of_descendants() {
  std::uint64_t pages = 0;
  for (const pid_t id : descendants()) {
    std::uint64_t mapped = 0;
    std::uint64_t resident = 0;
    std::uint64_t of_files = 0;
    if (std::ifstream(fmt("/proc/{}/statm", id)) >> mapped >> resident >> of_files)
      pages += resident - std::min(resident, of_files);
  }
  return pages * static_cast<std::uint64_t>(sysconf(_SC_PAGE_SIZE));
}

void kill_descendants() {
  // They are stopped first, since the child of one that has been killed could no longer be found.
  for (const int number : {SIGSTOP, SIGSTOP, SIGKILL}) {
    for (const pid_t id : descendants()) kill(id, number);
  }
}

}  // namespace wheelsmith::sys
