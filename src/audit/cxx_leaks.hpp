#pragma once

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// The strong definitions of libstdc++'s own symbols that a library exports.
struct CxxLeak {
  Strings symbols;
  /// They only fill gaps in an old system's libstdc++, and hold no state.
  bool is_harmless = false;

  static CxxLeak of(const Subject& wheel, const elf::Object& binary);
  std::string describe() const;
};

}  // namespace wheelsmith::audit
