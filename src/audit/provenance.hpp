#pragma once

#include <string>

#include "audit/subject.hpp"

// Where the libraries and headers that a wheel needs will come from once it is installed.
namespace wheelsmith::audit {

struct Provider {
  enum class Kind : std::uint8_t {
    Wheel,  ///< This wheel or a dependency has it on the search path.
    Host,
    Unreachable,  ///< It is installed, but not on the search path.
    Preloaded,    ///< It is not on the search path, but Python code loads it first.
    Uninspected,  ///< A dependency that was not given may have it.
    Extra,        ///< It is installed only with an extra.
    Undeclared,   ///< It is in a wheel of --with that nothing requires.
    PlugIn,       ///< Only a vendor's optional plug-in needs it.
    Nobody,
  };

  Kind kind = Kind::Nobody;
  std::string where;  ///< The place as text, such as "demo/lib/libf.so, by its RPATH".
  std::string hint;
};

Provider provider_of(const Subject& wheel, const elf::Link& link);

/// Whether a framework may load the library, as it loads its own, a GPU runtime and OpenMP.
bool comes_with_frameworks(const Subject& wheel, const std::string& library);

/// Whether a requirement brings in a wheel that is known to have this header.
bool is_header_of_known_dependency(const Subject& wheel, const std::string& include);

}  // namespace wheelsmith::audit
