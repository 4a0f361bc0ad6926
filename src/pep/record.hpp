#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelsmith::pep {

struct RecordRow {
  std::string path;
  std::string hash;  ///< "sha256=DIGEST", or empty.
  std::string size;
};

/// Throws an Error that names the line.
std::vector<RecordRow> parse_record(std::string_view text);
std::string format_record(const std::vector<RecordRow>& rows);

}  // namespace wheelsmith::pep
