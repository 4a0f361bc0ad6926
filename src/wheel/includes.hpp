#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelsmith::wheel {

struct Include {
  std::string name;
  bool quoted = false;
  /// Whether it is under an #if other than the header's own include guard.
  bool conditional = false;
};

/// Whether a file has the suffix of a C, C++, CUDA or HIP header.
bool is_header(std::string_view path);

/// Returns the #include lines of a header. Those in comments, and those that name a macro, are left out.
std::vector<Include> scan_includes(std::string_view text);

}  // namespace wheelsmith::wheel
