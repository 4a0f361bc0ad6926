#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "policy/config.hpp"

namespace wheelsmith::policy {

/// A long list from configs/, read only when it is first asked. After a tab, a line may have a note.
class WordList {
 public:
  WordList(const Config& config, std::string file) : config_(&config), file_(std::move(file)) {}

  bool has(std::string_view word) const { return notes().contains(word); }
  /// Empty for a word that is not listed.
  std::string_view note_on(std::string_view word) const { return has(word) ? notes().at(word) : ""; }
  Strings words() const;

 private:
  const std::unordered_map<std::string_view, std::string_view>& notes() const;

  const Config* config_;
  std::string file_;
  mutable std::once_flag read_;
  mutable Strings lines_;
  mutable std::unordered_map<std::string_view, std::string_view> notes_;
};

}  // namespace wheelsmith::policy
