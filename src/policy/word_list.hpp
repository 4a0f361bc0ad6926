#pragma once

#include <mutex>
#include <string>
#include <unordered_set>

#include "policy/config.hpp"

namespace wheelsmith::policy {

/// A long list from configs/, read only when it is first asked.
class WordList {
 public:
  WordList(const Config& config, std::string file) : config_(&config), file_(std::move(file)) {}

  bool has(std::string_view word) const;
  const Strings& words() const;

 private:
  const Config* config_;
  std::string file_;
  mutable std::once_flag read_;
  mutable Strings words_;
  mutable std::unordered_set<std::string_view> index_;
};

}  // namespace wheelsmith::policy
