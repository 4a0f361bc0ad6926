#pragma once

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// Two wheels of different projects that provide one module, or that install a library at one path.
struct ModuleClash {
  struct Side {
    const wheel::Facts* wheel = nullptr;
    /// The module's file. For a namespace package, it is the first module inside the folder.
    const wheel::Member* member = nullptr;
    bool is_namespace = false;
  };

  std::string name;  ///< The module's dotted name, or the library's path.
  Side first;        ///< This is the audited wheel, if that is one of the two.
  Side second;
  /// If so, one file overwrites the other. Otherwise both are installed, and Python finds only one.
  bool is_same_path = false;
};

/// Compares the wheel and its dependencies with one another. Tests, examples, files with the same content and
/// packages that are merely parts of one namespace do not clash.
std::vector<ModuleClash> find_module_clashes(const Subject& wheel);

/// Whether a file is an __init__.py that does nothing but declare a namespace.
bool is_namespace_stub(const wheel::Member& member);

/// How sure it is that users install another wheel beside the audited one.
enum class Company : std::uint8_t {
  Never,     ///< It holds the libraries of a split wheel, and the audited one is not split.
  Possible,  ///< An extra brings it, or it was only given with --with.
  Certain,   ///< One of the two requires the other.
};
Company company_of(const Subject& wheel, const wheel::Facts& other);

}  // namespace wheelsmith::audit
