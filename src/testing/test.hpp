#pragma once

#include <string>

#include "toolchain/cell_tools.hpp"

namespace wheelsmith::testing {

struct Request {
  fs::path wheel;
  const recipe::TestSettings& settings;
  const toolchain::CellTools& tools;
  Strings external;  ///< Libraries that the user's machine provides.
  fs::path suite;    ///< A folder or file of pytest tests; may be empty.
  fs::path folder;   ///< Made afresh for the environment.
  unsigned jobs = 1;
};

struct Result {
  Strings imported;
  std::string emulator;       ///< Empty if the wheel ran natively.
  std::string suite_summary;  ///< pytest's own: "12 passed, 9 skipped".
};

/// Installs the wheel into a clean environment, imports it, and runs the suite. Throws Rejected if any of
/// that fails.
Result test(const Request& request, const toolchain::Provider& provider, sys::File& log);

}  // namespace wheelsmith::testing
