#pragma once

#include <functional>

#include "compile/compiler_record.hpp"
#include "compile/header_lookups.hpp"
#include "compile/option_lists.hpp"
#include "compile/run_settings.hpp"

// ccache's direct mode finds an object without preprocessing, but overlooks a new header that shadows an old
// one. So each compile gets a random salt, which is only in the direct mode's key, and a note keeps that salt
// with the preprocessor's lookups. The salt is used again only while all of those give the same answers.
namespace wheelsmith::compile {

/// The note of one command, in this machine's cache and in the shared one.
class DirectMode {
 public:
  /// `options` are all that the compiler reads.
  DirectMode(const CompilerCommand& command, const Strings& options, const RecorderSettings& settings,
             const RunSettings& run);

  /// Calls `ask_ccache` with each salt that holds, until it returns true. Returns the trace of the files that
  /// the preprocessor would then have opened.
  std::optional<std::string> find(const std::function<bool(const std::string& salt)>& ask_ccache);
  /// What the real compile took, if the note tells.
  CompileCost cost() const { return cost_; }

  /// Call it after a compile, or a hit that preprocessed, with that salt. `lookups` is its trace of them.
  void remember(const std::string& salt, std::string_view lookups, const fs::path& source,
                const CompilerCall& call);

 private:
  struct Entry {
    std::string salt;
    std::string lookups;
  };

  /// Adds the entries of a note that are new. A damaged note adds none.
  void take_in(const std::string& note);
  std::string note() const;
  void save(bool is_new_here, bool is_new_everywhere) const;

  const RunSettings* run_;
  RelativePaths relative_;
  std::string key_;
  fs::path file_;
  CompileCost cost_;
  std::vector<Entry> entries_;
};

}  // namespace wheelsmith::compile
