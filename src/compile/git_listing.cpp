#include "compile/git_listing.hpp"

#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/process.hpp"

namespace wheelsmith::compile {
namespace {

Strings ask_git(const fs::path& folder, std::string_view arguments) {
  // Naming the repository keeps git from refusing one that another user owns, as in a container.
  sys::Command command = {
      .argv = words("git --no-optional-locks --git-dir=.git --work-tree=. -c core.fsmonitor=false"),
      .folder = folder};
  append(command.argv, words(arguments));
  command.environment.erase("GIT_INDEX_FILE");
  const sys::Outcome outcome = sys::run(command);
  Strings entries = outcome.ok() ? split(outcome.standard_output, '\0') : Strings();
  std::erase(entries, "");
  return entries;
}

}  // namespace

GitListing GitListing::of(const fs::path& folder) {
  GitListing listing;
  if (!fs::exists(folder / ".git") || !sys::find_program("git")) return listing;
  for (const std::string& file : ask_git(folder, "ls-files -z --recurse-submodules")) {
    for (std::string_view path = file; !path.empty(); path = folder_of(path)) listing.tracked.emplace(path);
  }
  for (const std::string& line : ask_git(folder, "status --porcelain -z --no-renames --untracked-files=no"))
    listing.modified.insert(line.substr(3));
  for (const std::string& path :
       ask_git(folder, "ls-files -z --others --ignored --exclude-standard --directory"))
    listing.ignored.insert(path.ends_with('/') ? path.substr(0, path.size() - 1) : path);
  return listing;
}

}  // namespace wheelsmith::compile
