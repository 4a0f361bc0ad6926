#pragma once

#include <string>

namespace wheelsmith {

/// Where this program's sources are. Each part is empty if the build could not tell.
struct ToolOrigin {
  std::string repository;  ///< OWNER/NAME on GitHub.
  std::string commit;
};

ToolOrigin tool_origin();

}  // namespace wheelsmith
