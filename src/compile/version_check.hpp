#pragma once

#include <optional>

#include "pep/version.hpp"
#include "recipe/cell.hpp"

namespace wheelsmith::compile {

/// The version that a tree of the sources gives itself, and the file that it is in.
struct TreeVersion {
  fs::path file;
  pep::Version version;
};

/// From source.version_file, or else pyproject.toml or version.txt; empty if none of them tells.
std::optional<TreeVersion> version_in_tree(const fs::path& tree, const recipe::Cell& cell);

/// Throws Rejected if a release is built from a git tag of another version than the tree's.
void require_tag_to_agree(const fs::path& tree, const recipe::Cell& cell);

}  // namespace wheelsmith::compile
