#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelsmith::wheel {

struct Include {
  std::string name;
  bool quoted = false;
  /// Under an #if, other than the header's own include guard.
  bool conditional = false;
};

/// By its extension: a C, C++, CUDA or HIP header.
bool is_header(std::string_view path);

/// The #include lines of a header, outside comments. Those that name a macro are left out.
std::vector<Include> scan_includes(std::string_view text);

}  // namespace wheelsmith::wheel
