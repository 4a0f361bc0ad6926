#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/lists.hpp"
#include "sys/path.hpp"

namespace wheelsmith::compile {

/// The files of a source folder, without caches, virtual environments, build folders and wheelsmith's own
/// output. What git tracks is always kept. The folder is only ever read.
class LocalTree {
 public:
  struct Fingerprints {
    /// Changes with anything that a build can see: a name, a content, an execute bit, or git's references.
    std::string of_build;
    /// The same for two clones of one commit, since it leaves out .git and what git ignores.
    std::string of_content;
    /// Of which files git tracks, since backends take their file lists from that; empty outside a checkout.
    std::string of_git_index;
    /// A short hash of each file that is not as git has it. In a large tree, each top folder stands for its
    /// files.
    std::map<std::string, std::string> of_uncommitted;
  };

  /// `exclude` has globs for paths relative to the root. `avoid` has files and folders that are no sources,
  /// such as the output folder.
  LocalTree(fs::path root, const Strings& exclude, const Paths& avoid);

  Fingerprints fingerprints() const;
  /// Returns the same tree in its new place.
  LocalTree copy_to(const fs::path& folder) const;

 private:
  struct Entry {
    enum class Kind : std::uint8_t { Folder, File, Link, GitObjects };
    /// Which of the fingerprints it goes into.
    enum class Weight : std::uint8_t { Neither, Build, Both };

    Kind kind;
    fs::path path;  ///< Relative to the root.
    Weight weight = Weight::Both;
    bool is_committed = false;
  };
  class Scanner;

  fs::path root_;
  fs::path original_root_;
  std::vector<Entry> entries_;
  /// Avoided files that git sees as edited. A backend may put that into the version.
  Strings edited_;
  std::string tracked_fingerprint_;
  /// Tracked files that the copy lacks, or has in place of a link.
  Strings altered_;
};

}  // namespace wheelsmith::compile
