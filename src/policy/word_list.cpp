#include "policy/word_list.hpp"

namespace wheelsmith::policy {

const Strings& WordList::words() const {
  std::call_once(read_, [this] {
    words_ = config_->list(file_);
    index_.insert(words_.begin(), words_.end());
  });
  return words_;
}

bool WordList::has(std::string_view word) const {
  words();
  return index_.contains(word);
}

}  // namespace wheelsmith::policy
