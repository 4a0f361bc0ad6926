#pragma once

#include <string>
#include <string_view>

#include "base/value.hpp"
#include "sys/path.hpp"

namespace wheelsmith::policy {

/// The files of configs/: those built in, with those of --config-dir laid over them.
class Config {
 public:
  /// `overrides` may be empty. Throws Error if it is no folder.
  explicit Config(fs::path overrides = {});

  /// The user's tables are merged key by key into the shipped ones; any other value replaces the shipped one.
  Value toml(const std::string& name) const;
  /// A list with one item a line. The user's lines are added to the shipped ones.
  Strings list(const std::string& name) const;
  /// The TOML files of a folder such as "vendors", as names for `toml`.
  Strings files_in(const std::string& folder) const;
  /// The same without folder and suffix, such as "cuda".
  Strings names_in(const std::string& folder) const;
  const fs::path& overrides() const { return overrides_; }
  /// Changes when any of the user's files does.
  std::string fingerprint() const;

 private:
  fs::path overrides_;
};

}  // namespace wheelsmith::policy
