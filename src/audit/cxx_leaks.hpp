#pragma once

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// The strong definitions of libstdc++'s own symbols that a library exports.
struct CxxLeak {
  Strings symbols;
  /// Whether all of them are stateless helpers that fill gaps in an old system's libstdc++.
  bool is_harmless = false;

  static CxxLeak of(const Subject& wheel, const elf::Object& binary);
};

}  // namespace wheelsmith::audit
