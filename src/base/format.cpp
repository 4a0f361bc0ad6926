#include "base/format.hpp"

namespace wheelsmith {

std::string format_erased(std::string_view pattern, std::format_args args) {
  return std::vformat(pattern, args);
}

}  // namespace wheelsmith
