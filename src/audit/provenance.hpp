#pragma once

#include <string>

#include "audit/subject.hpp"

// Where the libraries and headers that a wheel needs will come from once it is installed.
namespace wheelsmith::audit {

struct Provider {
  enum class Kind : std::uint8_t {
    Wheel,  ///< This one or a dependency, on the search path.
    Host,
    Unreachable,  ///< Installed, but not on the search path.
    Preloaded,    ///< Not on the search path, but the package's Python code has it loaded first.
    Uninspected,  ///< Perhaps in a dependency whose wheel is not at hand.
    Extra,        ///< Installed only if the user asks for an extra.
    Undeclared,   ///< In a wheel of --with that no requirement leads to.
    PlugIn,       ///< Needed only by a plug-in, which is tried and done without.
    Nobody,
  };

  Kind kind = Kind::Nobody;
  std::string where;  ///< For people: "demo/lib/libf.so, by RPATH".
  std::string hint;
};

Provider provider_of(const Subject& wheel, const elf::Link& link);

/// Whether a requirement brings in a wheel that is known to have this header.
bool is_header_of_known_dependency(const Subject& wheel, const std::string& include);

}  // namespace wheelsmith::audit
