#include "compile/sources.hpp"

#include "base/glob.hpp"
#include "compile/git.hpp"
#include "compile/patch.hpp"
#include "sys/extract.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "toolchain/download.hpp"

namespace wheelsmith::compile {
namespace {

using Kind = recipe::Source::Kind;

fs::path checked_local_file(const recipe::Source& source, Snapshots& snapshots) {
  if (!sys::is_file(source.path)) fail("the source {} does not exist", source.path);
  if (source.download.sha256.empty() && source.unpack) {
    fail("the archive {} needs a checksum in the recipe: sha256 = \"{}\"", source.path,
         sys::sha256_of_file(source.path));
  }
  fs::path copy = snapshots.of_file(source.path);
  if (!source.download.sha256.empty())
    store::require_sha256(copy, source.download.sha256, source.path.native());
  return copy;
}

void remove_excluded(const fs::path& folder, const Strings& globs) {
  if (globs.empty()) return;
  Paths excluded;
  for (fs::recursive_directory_iterator entry(folder); entry != std::default_sentinel; ++entry) {
    if (!matches_any(globs, entry->path().lexically_relative(folder).native())) continue;
    excluded.push_back(entry->path());
    entry.disable_recursion_pending();
  }
  std::ranges::for_each(excluded, sys::remove_tree);
}

}  // namespace

Sources::Sources(const recipe::Cell& cell, const toolchain::Provisioner& provisioner, Snapshots& snapshots)
    : patches_(cell.patches) {
  Value::List patches;
  for (const recipe::Patch& patch : patches_) {
    store::require_sha256(patch.file, patch.sha256, "the patch " + patch.file.string());
    patches.push_back(Value::table(
        {{"file", patch.file.filename().native()}, {"sha256", patch.sha256}, {"strip", patch.strip}}));
  }
  if (!patches_.empty()) patch_program_ = provisioner.program("patch").path;

  Value::List sources;
  for (const recipe::Source& source : cell.sources) {
    Fetched fetched = {.source = source};
    Value identity = Value::table({{"into", source.into.native()}});
    if (source.kind == Kind::Git) {
      const Checkout checkout = check_out(source, provisioner);
      fetched.folder.emplace(checkout.folder, source.exclude, Paths());
      identity.set("commit", checkout.commit);
      identity.set("exclude", source.exclude);
    } else if (source.kind == Kind::Local && sys::is_folder(source.path)) {
      if (!source.download.sha256.empty())
        fail("{} is a folder, and sha256 applies only to a file", source.path);
      const Snapshots::Folder& snapshot = snapshots.of_folder(source);
      fetched.folder = snapshot.tree;
      fetched.snapshot = &snapshot;
      identity.set("folder_fingerprint", snapshot.fingerprints.of_build);
      identity.set("git_index", snapshot.fingerprints.of_git_index);
      identity.set("content", snapshot.fingerprints.of_content);
    } else {
      fetched.file = source.kind == Kind::Local
                         ? checked_local_file(source, snapshots)
                         : toolchain::fetch(source.download, provisioner.with_indexes(cell.indexes));
      identity.set("file", source.download.file_name);
      identity.set("sha256", source.download.sha256.empty() ? sys::sha256_of_file(fetched.file)
                                                            : source.download.sha256);
      identity.set("unpack", source.unpack);
      if (!source.exclude.empty()) identity.set("exclude", source.exclude);
    }
    fetched_.push_back(std::move(fetched));
    sources.push_back(identity);
  }
  identity_ = Value::table({{"sources", sources}, {"patches", patches}});
}

std::string source_settings(const recipe::Cell& cell) {
  return to_json(Value::List{cell.resolved["source"], cell.resolved["extra_source"], cell.resolved["patch"]});
}

std::string fingerprint_of_suite(const recipe::Cell& cell, const fs::path& tree) {
  if (cell.test.suite.empty()) return "";
  Strings parts;
  for (const fs::path& file : sys::files_under(tree / cell.test.suite)) {
    if (matches_any({"*.py", "*.sh", "*.ini", "*.cfg", "pyproject.toml", "*pytest.toml"},
                    file.filename().native()))
      append(parts, Strings{file.lexically_relative(tree), sys::sha256_of_file(file)});
  }
  return sys::fingerprint(parts);
}

void Sources::lay_out(const fs::path& tree, sys::File& log) const {
  sys::reset_folder(tree);
  for (const auto& [source, folder, file, snapshot] : fetched_) {
    const fs::path place = tree / source.into;
    // An archive may have put a link where the recipe expects a folder.
    if (!sys::is_inside(place, tree)) fail("{} leads out of the source tree through a link", source.into);
    if (folder) {
      folder->copy_to(place);
    } else if (source.unpack) {
      sys::extract_contents(file, place, source.download.file_name);
      remove_excluded(place, source.exclude);
    } else {
      sys::copy_whole(file, place / source.download.file_name);
    }
  }
  for (const recipe::Patch& patch : patches_) {
    // It may have been edited since the run began.
    store::require_sha256(patch.file, patch.sha256, "the patch " + patch.file.string());
    apply_patch(patch_program_, patch, tree, log);
  }
}

}  // namespace wheelsmith::compile
