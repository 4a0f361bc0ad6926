#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "wheel/facts.hpp"
#include "wheel/library_use.hpp"
#include "wheel/python_source.hpp"

namespace wheelsmith::wheel {

/// Which of a wheel's modules import which, as far as their text shows.
class ImportGraph {
 public:
  /// Which imports always lead to a module.
  enum class Reach : std::uint8_t {
    Private,  ///< Only the import of a private module or a backend does.
    Public,
    Package,  ///< Importing the package, or running one of its commands, does.
  };

  struct Missing {
    const Member* importer = nullptr;
    std::string module;
    Reach reach = Reach::Private;
  };

  /// The facts must outlive the graph.
  ImportGraph(const Facts& facts, const std::vector<const Facts*>& dependencies);

  /// Returns the wheel's own modules that some module always imports, and that nothing installed has.
  const std::vector<Missing>& missing() const { return missing_; }
  /// Returns the most certain way in which a statement imports a member, or nothing if none does.
  std::optional<ImportStatement::When> use_of(std::string_view member) const;
  /// Whether the Python code imports that top-level module, and may do so before it imports the member.
  bool imports_before(const std::string& top_level, std::string_view member) const;
  /// Whether a string in the Python code names that shared library, with or without its suffix.
  bool names_library(std::string_view file) const;
  bool uses_rtld_global() const { return uses_rtld_global_; }
  bool opens_libraries() const { return opens_libraries_; }
  bool may_open(std::string_view library) const {
    return opens_libraries_ && (names_library(library) || libraries_.is_named(library));
  }
  const LibraryUse& libraries() const { return libraries_; }
  /// Whether the Python code never asks for a binary, or goes on if it does not load.
  bool can_do_without(std::string_view member, bool is_plain_library) const;

 private:
  bool is_outermost(const std::string& module, const Member& member) const;
  void index(const Facts& facts, bool is_own);
  const PythonSource* source_of(const std::string& module) const;
  Strings targets_of(const ImportStatement& statement, const std::string& importer) const;
  using Turns = std::map<std::string, size_t>;
  void run(const std::string& module, Turns& turns) const;
  bool is_installed(const std::string& module) const {
    return modules_.contains(module) || installed_.contains(module);
  }
  Strings stand_ins_for(const std::string& module) const;
  bool is_found(const std::string& module) const {
    return is_installed(module) || !stand_ins_for(module).empty();
  }
  bool is_absent(const std::string& module) const;
  bool lacks_name(const std::string& package, const std::string& name) const;
  void record(const std::string& importer, const ImportStatement& statement);
  void note_loading(const Facts& facts);
  bool is_unrelated(const Member& member, bool has_unseen_imports) const;
  void find_missing(const std::string& importer, const ImportStatement& statement);

  LibraryUse libraries_;
  std::map<std::string, const Member*> modules_;
  /// The subfolders of each package that may put one of them on its __path__.
  std::map<std::string, Strings> path_entries_;
  std::set<std::string> installed_;  ///< The wheel's folders, and its dependencies' modules and folders.
  std::map<std::string, ImportStatement::When> uses_;
  /// The modules that importing the package always imports, each with its position in the order of imports.
  Turns turns_;
  Turns public_turns_;  ///< The same for the imports of all public modules.
  std::set<std::string, std::less<>> library_stems_;
  /// The names of all installed binaries, up to the first dot.
  std::set<std::string, std::less<>> binary_stems_;
  std::vector<Missing> missing_;
  bool uses_rtld_global_ = false;
  bool opens_libraries_ = false;
};

/// Whether a dotted name is that of tests, examples or the like. Users do not import these, and they often
/// lean on files of the project's checkout.
bool is_for_developers(const std::string& module);
bool uses_rtld_global(const Facts& facts);

}  // namespace wheelsmith::wheel
