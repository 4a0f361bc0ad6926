#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/lists.hpp"

namespace wheelsmith::pep {

/// METADATA and WHEEL: mail-style fields, then after a blank line a body. Names ignore letter case.
class Headers {
 public:
  struct Entry {
    std::string name;
    std::string value;    ///< Continuation lines are joined by newlines, with their indentation.
    std::string written;  ///< The exact bytes, so that an edit changes nothing else.
  };

  /// Never fails: as in Python's parser, a line that is no field starts the body.
  explicit Headers(std::string_view text);

  const std::vector<Entry>& entries() const { return entries_; }
  std::optional<std::string> first(std::string_view name) const;
  Strings all(std::string_view name) const;
  std::string_view body() const;
  /// The line that ended the fields without being blank, or empty.
  std::string_view stray_line() const;

  /// Replaces all fields of that name where the first one stood, or else adds them last.
  void set(std::string_view name, const Strings& values);
  std::string text() const;

 private:
  std::vector<Entry> entries_;
  std::string rest_;
};

}  // namespace wheelsmith::pep
