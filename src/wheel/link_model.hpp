#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elf/loader.hpp"
#include "pep/python.hpp"
#include "policy/policy.hpp"

// How the loader binds symbols, for audit and repair alike.
//
// Opening a file loads it and all that it needs, and these files form its scope. A symbol is looked for
// first in Python and the system libraries that Python has loaded, and then in that scope. Other files of
// the process do not count, unless they were opened with RTLD_GLOBAL. Python and ctypes bind every symbol
// at once, so one that is missing fails the import even if it is never called.
//
// The system's libraries and Python are known from the tables in configs/, and never from this machine.
namespace wheelsmith::wheel {

struct LoadScope {
  enum class Entry : std::uint8_t {
    Module,
    Library,  ///< A library that nothing links to, and that is opened by its path.
    Program,
  };

  Entry entry = Entry::Library;
  std::vector<elf::Object> objects;  ///< The file that is opened comes first.
  Strings system;                    ///< The host's libraries whose symbols are known, such as "libm".
  Strings unread;                    ///< The names of the libraries whose symbols are not known.

  const elf::Object& root() const { return objects.front(); }
};

struct UnresolvedSymbol {
  enum class Kind : std::uint8_t {
    Unjudged,    ///< A library of the scope that could not be read may have it.
    TooNew,      ///< It has no version, and only systems from `since` on have it.
    OutOfScope,  ///< Only a file that is not loaded with its user has it.
    Undefined,
  };

  Kind kind = Kind::Undefined;
  elf::Object user;
  const elf::Symbol* symbol = nullptr;
  size_t scope = 0;  ///< The position of the scope in which its outcome is worst.
  /// The unread libraries, the path of the file that has it, or the system library that is not linked.
  Strings sources;
  std::optional<policy::LibcVersion> since;
  bool resolves_in_another_scope = false;
};

/// What could supply a symbol in ways that the files' tables do not show.
struct LoadingHints {
  bool uses_rtld_global = false;  ///< Whether the wheel's own Python code uses RTLD_GLOBAL.
  bool dependency_uses_rtld_global = false;
  bool has_unread_dependencies = false;
  bool is_optional = false;          ///< The wheel works without the file that is opened.
  bool is_opened_by_python = false;  ///< The Python code opens that file by its name.
  bool is_preloaded = false;         ///< That file is for LD_PRELOAD, so the program may have the symbol.
};

class LinkModel {
 public:
  enum class Outcome : std::uint8_t { Loads, MayFail, Fails };

  struct Inputs {
    const policy::Policy& policy;
    const policy::Machine& machine;
    policy::LinuxTag::Libc libc;
    /// The files to judge, and what the loader's search found for their dependencies.
    std::vector<elf::Object> binaries;
    std::vector<elf::Link> links;
    /// A library that the search does not reach is taken from these, as if something had loaded it first.
    std::vector<elf::Object> installed;
    /// The Pythons that the wheel is for.
    std::vector<pep::Python> pythons;
  };

  explicit LinkModel(const Inputs& inputs);

  const std::vector<LoadScope>& scopes() const { return scopes_; }
  /// The links of the judged files that lead to a file which could be read.
  const std::vector<elf::Link>& links() const { return links_; }
  /// Each symbol of each judged file appears once at most.
  const std::vector<UnresolvedSymbol>& unresolved() const { return unresolved_; }

  /// Returns whether a file loads, given one of its symbols that is undefined or out of scope.
  Outcome outcome_of(const UnresolvedSymbol& symbol, const LoadingHints& hints) const;
  /// Returns the symbols that are too new, as limits on the platform tag.
  std::vector<policy::HostNeed> host_needs() const;

 private:
  std::vector<LoadScope> scopes_;
  std::vector<elf::Link> links_;
  std::vector<UnresolvedSymbol> unresolved_;
  bool calls_dlopen_ = false;
};

/// Returns the symbol versions that a file needs and its library lacks. The loader refuses such a file.
Strings missing_versions(const elf::Link& link);

}  // namespace wheelsmith::wheel
