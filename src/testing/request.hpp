#pragma once

#include <functional>

#include "base/shard.hpp"
#include "recipe/skip_list.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelsmith::wheel {
class KnownMembers;
}

namespace wheelsmith::testing {

struct Request {
  fs::path wheel;
  Paths with;  ///< Dependencies to install in place of the index's.
  recipe::TestSettings settings;
  recipe::Skips skips;
  /// What is left empty here is read off the wheel.
  recipe::Variant variant;
  std::optional<pep::Python> python;
  recipe::AgainstList against;  ///< The releases to install of packages that the wheel is compiled against.
  Strings built_with;           ///< "NAME==VERSION" for those packages at the compile, where that is known.
  recipe::Indexes indexes;
  Strings external;  ///< Libraries that the user's machine provides.
  Strings plug_ins;  ///< Globs of the libraries that the package works without.
  fs::path suite;    ///< A folder or file of tests; may be empty.
  Shard shard = {.number = 1, .count = 1};
  /// Run only what the lists skip.
  bool recheck = false;
  /// Whether a suite that needs a GPU throughout is left for later on a machine without one, or fails.
  bool may_await_gpu = false;
  /// Called only if a smoke check compiles something.
  std::function<toolchain::Toolchain(const recipe::Variant&)> toolchain;
  fs::path folder;  ///< Made afresh for the environment.
  unsigned jobs = 1;
  wheel::KnownMembers* known = nullptr;
};

}  // namespace wheelsmith::testing
