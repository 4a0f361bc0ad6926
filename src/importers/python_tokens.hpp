#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wheelsmith::importers {

struct PythonToken {
  enum class Kind : std::uint8_t { Name, Number, String, FormatString, Sign, Comment, StatementEnd };

  Kind kind = Kind::StatementEnd;
  std::string text;  ///< Of a string, its content.
  unsigned line = 0;
  size_t column = 0;

  bool is_string() const { return kind == Kind::String || kind == Kind::FormatString; }
  /// Whether it is that word or sign.
  bool is(std::string_view wanted) const {
    return (kind == Kind::Name || kind == Kind::Sign) && text == wanted;
  }
};

/// The last is always a StatementEnd. Throws an Error that names the file and line.
std::vector<PythonToken> python_tokens(std::string_view source, const std::string& file);

}  // namespace wheelsmith::importers
