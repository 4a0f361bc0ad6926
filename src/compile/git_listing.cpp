#include "compile/git_listing.hpp"

#include <utility>

#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/process.hpp"

namespace wheelsmith::compile {
namespace {

Strings ask_git(const fs::path& folder, std::string_view arguments, const Strings& files = {}) {
  // Naming the repository keeps git from refusing one that another user owns, as in a container.
  sys::Command command = {
      .argv = words("git --no-optional-locks --git-dir=.git --work-tree=. -c core.fsmonitor=false"),
      .folder = folder};
  append(command.argv, words(arguments));
  append(command.argv, files);
  command.environment.erase("GIT_INDEX_FILE");
  const sys::Outcome outcome = sys::run(command);
  Strings entries = outcome.ok() ? split(outcome.standard_output, '\0') : Strings();
  std::erase(entries, "");
  return entries;
}

/// Runs git in any folder of a checkout, which may belong to another user, as in a container.
sys::Outcome git_in(const fs::path& folder, const Strings& arguments) {
  Strings argv = words("git --no-optional-locks -c safe.directory=* -c core.fsmonitor=false");
  append(argv, arguments);
  return sys::run({.argv = argv, .folder = folder});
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

GitHead GitHead::of(const fs::path& folder) {
  if (!sys::is_folder(folder) || !sys::find_program("git")) return {};
  const auto git = [&](std::string_view line) { return git_in(folder, words(line)); };
  const sys::Outcome head = git("rev-parse HEAD");
  if (!head.ok() || !git("ls-files --error-unmatch .").ok()) return {};
  const std::string edits =
      git("diff --no-ext-diff --no-textconv --no-color --full-index HEAD -- .").standard_output;
  return {.commit = std::string(trim(head.standard_output)),
          .edits = edits.empty() ? "" : sys::fingerprint({edits})};
}

Strings GitListing::files_at(const std::string& path) const {
  const auto is_folder = [&](const std::string& name) {
    const auto next = tracked.lower_bound(name + "/");
    return next != tracked.end() && next->starts_with(name + "/");
  };
  Strings files(tracked.lower_bound(path + "/"), tracked.lower_bound(path + "0"));
  if (tracked.contains(path)) files.push_back(path);
  std::erase_if(files, is_folder);
  return files;
}

bool is_untracked(const fs::path& file) {
  return !git_in(file.parent_path(), {"--literal-pathspecs", "ls-files", "--others", "--", file.filename()})
              .standard_output.empty();
}

Strings unsettled_submodules(const fs::path& folder) {
  const std::string status = git_in(folder, words("submodule status --recursive -- .")).standard_output;
  Strings paths;
  // A line has a mark, the commit, the path, and for one that is checked out a description in brackets.
  for (const std::string_view line : lines(status)) {
    const std::string_view path = split_once(line, " ").second;
    if (line.starts_with('-')) paths.emplace_back(path);
    if (line.starts_with('+')) paths.emplace_back(path.substr(0, path.rfind(" (")));
  }
  return paths;
}

void assume_unchanged(const fs::path& copy, const Strings& files) {
  // In portions that fit a command line.
  constexpr std::ptrdiff_t portion = 500;
  for (auto next = files.begin(); next != files.end() && sys::is_folder(copy / ".git");) {
    const auto first = std::exchange(next, next + std::min(portion, files.end() - next));
    ask_git(copy, "update-index --skip-worktree --", {first, next});
  }
}

}  // namespace wheelsmith::compile
