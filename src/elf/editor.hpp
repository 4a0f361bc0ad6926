#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/patchwork.hpp"
#include "elf/summary.hpp"

// An edit overwrites a few fields and appends a segment, which takes the place of one PT_NOTE program header.
// If that note was the build id, the id remains only in its section.
namespace wheelsmith::elf {

/// All the changes to one file, collected so that they are applied once.
struct Edits {
  std::optional<std::string> soname;
  std::map<std::string, std::string> renamed;  ///< DT_NEEDED names, old to new.
  Strings dropped;                             ///< DT_NEEDED names.
  Strings added;                               ///< DT_NEEDED names, which come after the others.
  /// Needed versions, old to new. The symbols that needed an old one then bind by their name alone.
  std::map<std::string, std::string> lowered_versions;
  std::map<std::string, std::string> renamed_imports;  ///< Undefined symbols, old to new.
  /// It becomes DT_RPATH, and replaces the old DT_RPATH and DT_RUNPATH.
  std::optional<Strings> rpath;
  bool strip = false;
  bool clear_executable_stack = false;
  // These three are positions in the dynamic symbol table.
  std::vector<size_t> hidden;
  std::vector<size_t> weakened;  ///< These definitions become weak.
  std::vector<size_t> imported;  ///< These become references to whatever defines the name, in any version.

  bool changes_names() const {
    return soname || !renamed.empty() || !dropped.empty() || !added.empty() || !lowered_versions.empty() ||
           !renamed_imports.empty() || rpath;
  }
  bool changes_symbols() const { return !hidden.empty() || !weakened.empty() || !imported.empty(); }
  bool empty() const { return !changes_names() && !strip && !clear_executable_stack && !changes_symbols(); }
};

/// A file as it is after some edits. It holds only the differences, so the original must outlive it. If
/// stripping is one of the edits, the other edits apply to the stripped file.
class EditedFile : public Patchwork {
 public:
  /// Throws Error if the edits cannot be made safely.
  EditedFile(const ByteSource& original, const Summary& summary, const Edits& edits);
  EditedFile(const EditedFile&) = delete;
  EditedFile& operator=(const EditedFile&) = delete;

 private:
  std::optional<Patchwork> stripped_;
};

}  // namespace wheelsmith::elf
