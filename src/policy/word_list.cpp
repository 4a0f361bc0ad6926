#include "policy/word_list.hpp"

#include "base/text.hpp"

namespace wheelsmith::policy {

const std::unordered_map<std::string_view, std::string_view>& WordList::notes() const {
  std::call_once(read_, [this] {
    lines_ = config_->list(file_);
    for (const std::string& line : lines_) notes_.insert(split_once(line, "\t"));
  });
  return notes_;
}

Strings WordList::words() const {
  notes();
  return mapped(lines_, [](const std::string& line) { return std::string(split_once(line, "\t").first); });
}

}  // namespace wheelsmith::policy
