#pragma once

#include <functional>

#include "recipe/skip_list.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelsmith::testing {

/// The `index`th of `count` parts of a suite, from 1.
struct Shard {
  std::uint64_t index = 1;
  std::uint64_t count = 1;
};

struct Request {
  fs::path wheel;
  Paths with;  ///< Dependencies to install in place of the index's.
  recipe::TestSettings settings;
  recipe::Skips skips;
  /// What is left empty here is read off the wheel.
  recipe::Variant variant;
  std::optional<pep::Python> python;
  Strings external;  ///< Libraries that the user's machine provides.
  fs::path suite;    ///< A folder or file of tests; may be empty.
  Shard shard;
  /// Run only what the lists skip.
  bool recheck = false;
  /// Called only if a smoke check compiles something.
  std::function<toolchain::Toolchain(const recipe::Variant&)> toolchain;
  fs::path folder;  ///< Made afresh for the environment.
  unsigned jobs = 1;
};

}  // namespace wheelsmith::testing
