#pragma once

#include "policy/config.hpp"
#include "policy/gpus.hpp"
#include "policy/platforms.hpp"
#include "policy/vendors.hpp"
#include "policy/word_list.hpp"

namespace wheelsmith::policy {

/// The rules that every stage shares.
struct Policy {
  explicit Policy(Config source = Config())
      : config(std::move(source)),
        platforms(config.toml("platforms.toml")),
        gpus(config.toml("gpus.toml")),
        vendors(config) {}

  /// Whether libstdc++ exports the symbol, and no other library has reason to.
  bool is_libstdcxx_own(std::string_view symbol) const {
    return libstdcxx_exports.has(symbol) && !vendors.is(Role::CxxReplaceable, symbol);
  }

  /// The one that recipes build for unless they say otherwise.
  LinuxTag usual_platform(const std::string& machine) const {
    const std::string level = config.toml("defaults.toml")["repair"]["platform"].text();
    return platforms.parse_tag(level + "_" + machine).value_or(LinuxTag());
  }

  Config config;
  Platforms platforms;
  Gpus gpus;
  Vendors vendors;
  WordList libstdcxx_exports{config, "libstdc++-exports.txt"};
  WordList system_symbols{config, "system-symbols.txt"};
  WordList python_symbols{config, "python-symbols.txt"};
  WordList stable_abi{config, "stable-abi.txt"};
  WordList classifiers{config, "classifiers.txt"};
  WordList licenses{config, "licenses.txt"};
};

}  // namespace wheelsmith::policy
