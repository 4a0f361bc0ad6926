#pragma once

#include <functional>
#include <set>

#include "elf/loader.hpp"

namespace wheelsmith::audit {

struct Subject;

/// Returns the installed paths for Subject::optional_files. A plug-in is a vendor's known one, a module that
/// is imported only in a `try` that goes on without it, or a library that nothing links to or names. The last
/// two count only beside a module that the package needs, because a package's only binary is never optional.
std::set<std::string> find_optional_files(const Subject& wheel);

/// Knows the files that a package loads only on machines, or for users, that have what those files need.
class Backends {
 public:
  /// Why it is no error that a file needs something which a machine may lack.
  enum class Excuse : std::uint8_t {
    None,
    Optional,     ///< It is one of Subject::optional_files.
    OnRequest,    ///< No import loads it, and the package has other binaries that an import does load.
    Alternative,  ///< The package can load another file in its place, which has no such need.
  };

  Backends() = default;
  explicit Backends(const Subject& wheel);

  /// `path` is an installed path, and `has_need` says of any file whether it has the same need.
  Excuse excuse_for(const Subject& wheel, const std::string& path,
                    const std::function<bool(const elf::Object&)>& has_need) const;

 private:
  /// Both go by the positions of the link model's scopes.
  std::set<size_t> on_request_;
  std::vector<std::vector<size_t>> alternatives_;
};

/// Returns a clause that ends a message with the excuse, or nothing for Excuse::None.
std::string clause_for(Backends::Excuse excuse);

}  // namespace wheelsmith::audit
